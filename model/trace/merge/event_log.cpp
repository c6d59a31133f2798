#include "model/trace/merge/event_log.h"

#include <unordered_map>

namespace wm::trace {
namespace {

using format::Record;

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

struct LiveBlock {
  std::uint64_t address = 0;  ///< 0 in an empty slot
  std::uint64_t event = 0;
  std::int64_t bytes = 0;
  std::uint32_t site = 0;
};

/// By address, with open addressing: std::unordered_map would take as long as the rest of the merge.
class LiveBlocks {
 public:
  void insert(const LiveBlock& block) {
    LiveBlock& slot = slots_[slot_of(block.address)];
    require(block.address != 0 && slot.address == 0, "an address is allocated twice");
    slot = block;
    if (++used_ > slots_.size() / 2) grow();
  }

  LiveBlock remove(std::uint64_t address) {
    std::size_t gap = slot_of(address);
    const LiveBlock block = slots_[gap];
    require(block.address != 0, "an unknown address is freed");
    --used_;
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = (gap + 1) & mask; slots_[at].address != 0; at = (at + 1) & mask) {
      if (((at - home_of(slots_[at].address)) & mask) >= ((at - gap) & mask))
        slots_[std::exchange(gap, at)] = slots_[at];
    }
    slots_[gap].address = 0;
    return block;
  }

 private:
  std::size_t home_of(std::uint64_t address) const { return address * 0x9e3779b97f4a7c15 >> (64 - bits_); }

  std::size_t slot_of(std::uint64_t address) const {
    std::size_t at = home_of(address);
    while (slots_[at].address != 0 && slots_[at].address != address) at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  void grow() {
    for (const LiveBlock& block : std::exchange(slots_, std::vector<LiveBlock>(std::size_t{1} << ++bits_))) {
      if (block.address != 0) slots_[slot_of(block.address)] = block;
    }
  }

  unsigned bits_ = 14;
  std::vector<LiveBlock> slots_ = std::vector<LiveBlock>(std::size_t{1} << bits_);
  std::size_t used_ = 0;
};

class Linker {
 public:
  Linker(const Renumbering& numbers, std::uint64_t start_us, EventWriter& writer)
      : numbers_(numbers), writer_(writer), time_us_(start_us) {}

  void convert_record(Decoder& log) {
    const std::uint64_t code = log.number();
    const auto record = static_cast<Record>(code % (1 << format::kRecordBits));
    if (record == Record::switch_thread) {
      thread_ = below(log.number(), kMaxThreads);
      return;
    }
    if (record == Record::detach) {
      detached_[thread_] = live_.remove(address_ += log.signed_number());
      return;
    }
    Event event;
    event.time_us = time_us_ = below(time_us_ + below(log.number(), kMaxNumber), kMaxNumber);
    event.thread = thread_;
    event.call = numbers_.calls[below(code >> format::kRecordBits, numbers_.calls.size())];
    if (record <= Record::reallocate) address_ += log.signed_number();
    switch (record) {
      case Record::allocate:
        event.site = numbers_.sites[below(log.number(), numbers_.sites.size())];
        event.bytes = below(log.number(), kMaxNumber);
        break;
      case Record::release:
        follow(live_.remove(address_), EventKind::free, event);
        break;
      case Record::reallocate:
        follow(take_detached(), EventKind::reallocate, event);
        event.bytes = below(log.number(), kMaxNumber);
        break;
      case Record::drop:
        follow(take_detached(), EventKind::free, event);
        break;
      default:
        event.kind = record == Record::enter ? EventKind::enter : EventKind::leave;
    }
    heap_bytes_ = below(heap_bytes_ + event.change(), kMaxNumber);
    writer_.add(event);
    if (event.leaves_a_block()) live_.insert({address_, event.index, event.bytes, event.site});
  }

 private:
  static constexpr std::uint64_t kMaxNumber = 1ULL << 47;

  static std::uint64_t below(std::uint64_t number, std::uint64_t bound) {
    require(number < bound, "a record is broken");
    return number;
  }

  static void follow(const LiveBlock& block, EventKind kind, Event& event) {
    event.kind = kind;
    event.previous = block.event;
    event.old_bytes = block.bytes;
    event.site = block.site;
  }

  LiveBlock take_detached() {
    const LiveBlock block = std::exchange(detached_[thread_], {});
    require(block.address != 0, "an unknown block is resized");
    return block;
  }

  const Renumbering& numbers_;
  EventWriter& writer_;
  LiveBlocks live_;
  std::unordered_map<std::uint32_t, LiveBlock> detached_;
  std::uint64_t time_us_;
  std::uint64_t address_ = 0;
  std::uint64_t heap_bytes_ = 0;
  std::uint32_t thread_ = 0;
};

}  // namespace

bool convert_log(const std::filesystem::path& log, const Part& part, const Renumbering& numbers,
                 std::uint64_t start_us, EventWriter& writer) {
  LogBytes source(log, part);
  Linker linker(numbers, start_us, writer);
  std::string buffer;
  try {
    for (bool more = true; more;) {
      more = source.read_into(buffer);
      Decoder records(buffer);
      while (records.bytes_left() > (more ? format::kMaxRecordBytes : 0)) linker.convert_record(records);
      buffer.erase(0, buffer.size() - records.bytes_left());
    }
  } catch (const Malformed&) {
    return false;
  }
  return source.is_whole() && part.process.exact != 0 && part.process.events_lost == 0;
}

}  // namespace wm::trace
