#include "model/trace/merge/event_log.h"

namespace wm::trace {
namespace {

using format::Record;

static_assert(static_cast<int>(Record::leave) == static_cast<int>(EventKind::leave) &&
              static_cast<int>(Record::free) == static_cast<int>(EventKind::free));

/// The log's file, and then what a killed process had not yet written from its ring.
class LogBytes {
 public:
  LogBytes(const std::filesystem::path& path, const Part& part)
      : file_(path, std::ios::binary), ring_(part.latest_events), size_(part.process.event_bytes) {}

  /// Appends the next bytes. Returns false when there are no more.
  bool read_into(std::string& buffer) {
    constexpr std::uint64_t kPieceBytes = 1 << 18;
    const std::size_t start = buffer.size();
    const std::size_t wanted = std::min(kPieceBytes, size_ - done_);
    buffer.resize(start + wanted);
    std::size_t count = file_.read(buffer.data() + start, static_cast<std::streamsize>(wanted)).gcount();
    if (size_ - done_ - count <= ring_.size()) {
      for (; count < wanted; ++count) buffer[start + count] = ring_[(done_ + count) % ring_.size()];
    }
    buffer.resize(start + count);
    done_ += count;
    return count > 0;
  }

  bool is_whole() const { return done_ == size_; }

 private:
  std::ifstream file_;
  const std::vector<char>& ring_;
  std::uint64_t size_;
  std::uint64_t done_ = 0;
};

/// The log has no checksum. What passes here at least stays within the format's limits.
class Converter {
 public:
  Converter(const Renumbering& numbers, std::uint64_t start_us, EventWriter& writer)
      : numbers_(numbers), writer_(writer), time_us_(start_us) {}

  void convert_record(Decoder& log) {
    const std::uint64_t code = log.number();
    if (code == static_cast<std::uint64_t>(Record::switch_thread)) {
      thread_ = below(log.number(), kMaxThreads);
      return;
    }
    Event event;
    event.kind = static_cast<EventKind>(below(code % (1 << format::kRecordBits), kEventKindCount));
    event.call = numbers_.calls[below(code >> format::kRecordBits, numbers_.calls.size())];
    event.thread = thread_;
    event.time_us = time_us_ = below(time_us_ + below(log.number(), kMaxNumber), kMaxNumber);
    if (event.is_heap()) event.site = numbers_.sites[below(log.number(), numbers_.sites.size())];
    if (event.is_heap() && event.kind != EventKind::allocate) {
      event.previous = count_ - 1 - below(log.number() - 1, count_);
      event.old_bytes = below(log.number(), kMaxNumber);
    }
    if (event.leaves_a_block()) event.bytes = below(log.number(), kMaxNumber);
    heap_bytes_ = below(heap_bytes_ + event.change(), kMaxNumber);
    writer_.add(event);
    ++count_;
  }

 private:
  static constexpr std::uint64_t kMaxNumber = 1ULL << 47;

  const Renumbering& numbers_;
  EventWriter& writer_;
  std::uint64_t time_us_;
  std::uint64_t count_ = 0;
  std::uint64_t heap_bytes_ = 0;
  std::uint32_t thread_ = 0;
};

}  // namespace

[[gnu::flatten]] bool convert_log(const std::filesystem::path& log, const Part& part,
                                  const Renumbering& numbers, std::uint64_t start_us, EventWriter& writer) {
  LogBytes source(log, part);
  Converter converter(numbers, start_us, writer);
  std::string buffer;
  try {
    for (bool more = true; more;) {
      more = source.read_into(buffer);
      Decoder records(buffer);
      while (records.bytes_left() > (more ? format::kMaxRecordBytes : 0)) converter.convert_record(records);
      buffer.erase(0, buffer.size() - records.bytes_left());
    }
  } catch (const Malformed&) {
    return false;
  }
  return source.is_whole() && part.process.exact != 0 && part.process.events_lost == 0;
}

}  // namespace wm::trace
