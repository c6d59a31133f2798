#include "model/watch/feeds.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "model/trace/merge/part_file.h"

namespace wm::watch {
namespace {

namespace fs = std::filesystem;
using format::Pulse;
using format::Table;

constexpr std::uint64_t kMaxBytes = 1ULL << 44;  // Keeps sums far from overflow.
constexpr std::uint64_t kMaxSegments = 16384;

class OpenPart {
 public:
  explicit OpenPart(const fs::path& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    is_sound_ = read(std::span(&header_, 1), 0) && header_.magic == format::kPartMagic &&
                header_.header_size == sizeof header_ &&
                std::max<std::uint64_t>(header_.process.peak_heap_bytes,
                                        header_.process.peak_resident_bytes) < kMaxBytes;
  }
  ~OpenPart() {
    if (file_ >= 0) close(file_);
  }
  OpenPart(const OpenPart&) = delete;
  OpenPart& operator=(const OpenPart&) = delete;

  bool is_sound() const { return is_sound_; }
  const format::Process& process() const { return header_.process; }
  const format::Extent& extent(Table table) const { return header_.tables[static_cast<std::size_t>(table)]; }

  template <typename Record>
  bool read(Table table, std::uint64_t first, std::vector<Record>& records) const {
    return read(std::span(records), extent(table).offset + first * sizeof(Record));
  }

 private:
  template <typename Record>
  bool read(std::span<Record> records, std::uint64_t offset) const {
    return pread(file_, records.data(), records.size_bytes(), static_cast<off_t>(offset)) ==
           static_cast<ssize_t>(records.size_bytes());
  }

  int file_;
  format::PartHeader header_{};
  bool is_sound_ = false;
};

bool is_sound(const Pulse& pulse) {
  return static_cast<std::uint64_t>(pulse.heap | pulse.anonymous | pulse.file | pulse.shared) < kMaxBytes;
}

void list_parts(const fs::path& directory, const std::string& prefix,
                const std::function<void(const std::string&)>& visit) {
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(prefix) && name.ends_with(format::kPartSuffix)) visit(name.substr(prefix.size()));
  }
}

}  // namespace

Feeds::Feeds(const fs::path& directory)
    : directory_(directory), live_prefix_(trace::live_prefix(directory)) {}

void Feeds::list(const std::function<void(const std::string&)>& visit) const {
  list_parts(live_prefix_.parent_path(), live_prefix_.filename(), visit);
  list_parts(directory_, "", visit);
}

fs::path Feeds::path_of(const std::string& name) const {
  fs::path live = fs::path(live_prefix_).concat(name);
  return access(live.c_str(), R_OK) == 0 ? live : directory_ / name;
}

std::optional<Reading> Feeds::read(const std::string& name, std::uint64_t next) const {
  const fs::path path = path_of(name);
  const OpenPart part(path);
  if (!part.is_sound()) return std::nullopt;
  Reading reading{part.process(), {}};
  const std::uint64_t end = part.process().pulse_count;
  const std::uint64_t ring = part.extent(Table::pulses).count;
  const std::uint64_t first = std::max(next, end - std::min(end, ring));
  if (first < end) {
    reading.pulses.resize(std::min<std::uint64_t>({end - first, ring - first % ring, Reading::kMostPulses}));
    if (!part.read(Table::pulses, first % ring, reading.pulses)) return std::nullopt;
  }
  // A live file changes while it is read: an older pulse has yet to be replaced, and a newer one is a loss.
  if (!reading.pulses.empty() && reading.pulses.front().number < first) return std::nullopt;
  const std::size_t count = reading.pulses.size();
  std::erase_if(reading.pulses,
                [&](const Pulse& pulse) { return pulse.number - first >= count || !is_sound(pulse); });
  reading.next = first + count;
  reading.lost = reading.next - next - reading.pulses.size();
  reading.has_more = reading.next < end;
  // A live file says that the process is ending before it has its last measurement.
  reading.has_ended =
      !reading.has_more && part.process().ending != format::Ending::unknown && path == directory_ / name;
  return reading;
}

void Feeds::read_segments(const std::string& name,
                          const std::function<void(const format::Segment&)>& visit) const {
  const OpenPart part(path_of(name));
  if (!part.is_sound()) return;
  std::vector<format::Segment> segments(std::min(part.extent(Table::segments).count, kMaxSegments));
  if (!part.read(Table::segments, 0, segments)) return;
  for (const format::Segment& segment : segments) {
    if (segment.node_resident_bytes < kMaxBytes) visit(segment);
  }
}

}  // namespace wm::watch
