#include "tracer/recorder/store.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "tracer/recorder/history.h"
#include "tracer/recorder/region.h"
#include "tracer/recorder/state.h"

namespace wm::recorder::store {
namespace {

using format::Table;
using Path = std::array<char, PATH_MAX + 256>;

struct Shape {
  std::size_t record_size;
  std::size_t capacity;
};

// In the order of format::Table.
constexpr std::array<Shape, format::kTableCount> kShapes{{
    {sizeof(format::Change), kMaxChanges},
    {sizeof(format::Change), kMaxChanges},
    {sizeof(format::Module), kMaxModules},
    {sizeof(format::Node), kMaxNodes},
    {sizeof(format::Site), kMaxSites},
    {sizeof(format::Resident), kMaxResidentSamples},
    {sizeof(format::Segment), 16384},
    {sizeof(format::Failure), 64},
    {sizeof(format::Peer), 1 << 21},
    {sizeof(format::Objects), 1024},
    {sizeof(format::Collectives), 4096},
}};

constexpr std::size_t kChunk = 64 * kKiB;  // A multiple of every page size in use.

Path part_path;
Path temporary_path;
Path live_path;
bool has_live_file;
bool last_flush_worked;
std::array<std::size_t, format::kTableCount> backed_bytes;
constinit std::atomic<bool> flushing{false};

constexpr std::size_t whole_chunks(std::size_t bytes) { return (bytes + kChunk - 1) / kChunk * kChunk; }

// Raw calls: libc's are cancellation points, and these run under the lock.
int open_file(const Path& path, int flags) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path.data(), flags | O_CLOEXEC | O_NOFOLLOW, 0600));
}

/// Going past `ulimit -f` would raise SIGXFSZ.
bool may_write_up_to(std::size_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

/// Blocks are reserved before they are mapped, or a full disk would raise SIGBUS. The file is opened anew
/// each time, since programs close descriptors that they do not own.
void back_with_live_file(char* base, std::size_t offset, std::size_t bytes, int flags) {
  if (!has_live_file) return;
  const int file = open_file(live_path, O_RDWR | flags);
  has_live_file = file >= 0 && may_write_up_to(offset + bytes) &&
                  syscall(SYS_fallocate, file, 0, offset, bytes) == 0 &&
                  back_with_file(base + offset, bytes, file, offset);
  if (!has_live_file) {
    warn_once("if this process is killed, its last seconds will not be recorded: cannot write",
              live_path.data(), errno);
    unlink(live_path.data());
  }
  if (file >= 0) syscall(SYS_close, file);
}

bool write_at(int file, const void* data, std::size_t bytes, std::size_t offset) {
  for (const char* next = static_cast<const char*>(data); bytes > 0;) {
    const long written = syscall(SYS_pwrite64, file, next, bytes, offset);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    next += written;
    offset += written;
    bytes -= written;
  }
  return true;
}

/// Tables only grow, so the counts in `snapshot` stay valid while the program runs on.
bool write_part(int file, format::PartHeader& snapshot) {
  std::size_t end = sizeof snapshot;
  for (std::size_t table = 0; table < format::kTableCount; ++table) {
    format::Extent& extent = snapshot.tables[table];
    const std::size_t bytes = extent.count * kShapes[table].record_size;
    const char* data = reinterpret_cast<const char*>(header) + extent.offset;
    if (!may_write_up_to(end + bytes) || !write_at(file, data, bytes, end)) return false;
    extent.offset = end;
    end += bytes;
  }
  return write_at(file, &snapshot, sizeof snapshot, 0);
}

}  // namespace

bool open(const char* directory, const char* name, bool survive_kill) {
  static std::array<char, PATH_MAX> canonical;  // Absolute, since the program may change directory.
  if (realpath(directory, canonical.data()) == nullptr || access(canonical.data(), W_OK) != 0) {
    warn_once("nothing is recorded: cannot write to", directory, errno);
    return false;
  }
  const char* live_directory = std::getenv(format::kLiveDirectoryVariable);
  std::snprintf(part_path.data(), part_path.size(), "%s/%s%s", canonical.data(), name, format::kPartSuffix);
  std::snprintf(temporary_path.data(), temporary_path.size(), "%s/%s%s.tmp", canonical.data(), name,
                format::kPartSuffix);
  std::snprintf(live_path.data(), live_path.size(), "%s/wmpredict-%016lx-%s%s",
                live_directory != nullptr ? live_directory : format::kDefaultLiveDirectory,
                format::run_token(canonical.data()), name, format::kPartSuffix);
  // Either exists only if this process recorded another program before an exec.
  unlink(part_path.data());
  unlink(live_path.data());

  std::array<format::Extent, format::kTableCount> tables{};
  std::size_t size = kChunk;
  for (std::size_t table = 0; table < format::kTableCount; ++table) {
    tables[table].offset = size;
    size += whole_chunks(kShapes[table].record_size * kShapes[table].capacity);
  }
  char* base = static_cast<char*>(map_region(size));
  if (base == nullptr) return false;
  has_live_file = survive_kill;
  back_with_live_file(base, 0, kChunk, O_CREAT | O_EXCL);

  header = reinterpret_cast<format::PartHeader*>(base);
  header->header_size = sizeof *header;
  header->tables = tables;
  header->magic = format::kPartMagic;
  return true;
}

bool reserve(Table table, std::size_t count) {
  const auto index = static_cast<std::size_t>(table);
  const Shape shape = kShapes[index];
  if (count > shape.capacity) return false;
  const std::size_t needed = whole_chunks(count * shape.record_size);
  if (needed > backed_bytes[index]) {
    back_with_live_file(reinterpret_cast<char*>(header), extent(table).offset + backed_bytes[index],
                        needed - backed_bytes[index], 0);
    backed_bytes[index] = needed;
    reserved[index] = std::min(shape.capacity, needed / shape.record_size);
  }
  return true;
}

void flush() {
  static format::PartHeader snapshot;
  std::uint64_t compactions = 0;
  {
    const Locked locked;
    flushing = true;
    snapshot = *header;
    compactions = history::compaction_count();
  }
  const Table unused = snapshot.current_changes == Table::changes_a ? Table::changes_b : Table::changes_a;
  snapshot.tables[static_cast<std::size_t>(unused)].count = 0;

  const int file = open_file(temporary_path, O_WRONLY | O_CREAT | O_TRUNC);
  bool written = file >= 0 && write_part(file, snapshot);
  int error = errno;
  if (file >= 0 && syscall(SYS_close, file) != 0 && written) {
    written = false;
    error = errno;
  }
  // The second compaction since the snapshot reuses its buffer. The next flush will try again.
  const bool intact = history::compaction_count() < compactions + 2;
  flushing = false;

  last_flush_worked = written && intact && rename(temporary_path.data(), part_path.data()) == 0;
  if (!last_flush_worked) unlink(temporary_path.data());
  if (!written) warn_once("the trace may be incomplete: cannot write", part_path.data(), error);
}

bool is_flushing() { return flushing.load(std::memory_order_relaxed); }

void close() {
  if (has_live_file && last_flush_worked) unlink(live_path.data());
}

}  // namespace wm::recorder::store
