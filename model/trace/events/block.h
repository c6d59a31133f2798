// How events are stored: in blocks that decode by themselves, with an index for each rank.
#pragma once

#include <array>
#include <memory>

#include "model/trace/chunks.h"
#include "model/trace/events/event.h"

namespace wm::trace {

/// Every block but a rank's last has this many.
inline constexpr std::uint32_t kBlockEvents = 1 << 16;

/// A block's row in the index. Chunks are found by how far before the index they start.
struct BlockEntry {
  std::uint64_t start_us = 0;
  std::int64_t heap_bytes = 0;   ///< before its first event
  std::uint64_t live_until = 0;  ///< the last event that ends something allocated here, or kNoEvent
  std::uint64_t events_distance = 0;
  std::uint64_t links_distance = 0;  ///< 0 if it has no links
};

void fields(auto& io, BlockEntry& entry) {
  io(entry.start_us, entry.heap_bytes, entry.live_until, entry.events_distance, entry.links_distance);
}

/// Leads from an event to the next one of the same allocation, where that is in a later block.
struct Link {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
};

inline std::uint64_t below(std::uint64_t number, std::uint64_t bound) {
  require(number < bound, "an event is broken");
  return number;
}

/// Collects the events of one block. It ignores their heap_bytes.
class BlockEncoder {
 public:
  /// `event.index` must count up from the block's first.
  void add(const Event& event) {
    const std::uint64_t position = event.index % kBlockEvents;
    if (position == 0) time_us_ = event.time_us;
    if (event.thread != thread_) calls_.put(kSwitchThread).put(thread_ = event.thread);
    calls_.put(std::uint64_t{event.call} << kKindBits | static_cast<std::uint64_t>(event.kind));
    times_.put(event.time_us - std::exchange(time_us_, event.time_us));
    if (!event.is_heap()) return;
    if (event.kind == EventKind::allocate) {
      sites_.put_signed(std::int64_t{event.site} - std::exchange(site_, event.site));
    } else {
      distances_.put(event.index - event.previous);
      if (event.index - event.previous > position) earlier_.put(event.site).put(event.old_bytes);
    }
    if (event.kind != EventKind::free) sizes_.put(event.bytes);
  }

  /// Returns the chunk, and starts the next block.
  std::string finish(std::uint32_t rank);

  static constexpr unsigned kKindBits = 3;
  static constexpr std::uint64_t kSwitchThread = 7;

 private:
  class Column {
   public:
    Column& put(std::uint64_t value) {
      char* end = end_;
      for (; value >= 0x80; value >>= 7) *end++ = static_cast<char>(value | 0x80);
      *end = static_cast<char>(value);
      end_ = end + 1;
      return *this;
    }
    void put_signed(std::int64_t value) { put(static_cast<std::uint64_t>(value << 1 ^ value >> 63)); }
    std::string_view take() { return {bytes_.get(), std::exchange(end_, bytes_.get())}; }

   private:
    static constexpr std::size_t kMostBytesPerEvent = 16;
    std::unique_ptr<char[]> bytes_ =
        std::make_unique_for_overwrite<char[]>(kMostBytesPerEvent * kBlockEvents);
    char* end_ = bytes_.get();
  };

  Column calls_, times_, sites_, sizes_, distances_, earlier_;
  std::uint64_t time_us_ = 0;
  std::uint32_t thread_ = 0;
  std::uint32_t site_ = 0;
};

/// What the numbers in a rank's events must stay below.
struct EventBounds {
  std::uint64_t events = 0;
  std::size_t threads = 0;
  std::size_t calls = 0;
  std::size_t sites = 0;
};

/// Fills `events`, and for each of them in `next` the position of the next event of the same allocation, or 0
/// if that is not in this block.
void decode_block(const Chunk& chunk, std::uint64_t first, const BlockEntry& entry, const EventBounds& bounds,
                  std::vector<Event>& events, std::vector<std::uint16_t>& next);

/// `links` are in rising order of `from`.
std::string pack_links(std::uint32_t rank, std::span<const Link> links);
std::vector<Link> decode_links(const Chunk& chunk, std::uint64_t first, const EventBounds& bounds);

}  // namespace wm::trace
