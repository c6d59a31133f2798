// What an exact trace holds beyond a sampled one: every call of the allocator and of MPI.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wm::trace {

enum class EventKind : std::uint8_t {
  allocate,
  reallocate,
  free,
  enter,  ///< a thread enters an MPI function
  leave,
};
inline constexpr std::size_t kEventKindCount = 5;

inline constexpr std::uint64_t kNoEvent = ~std::uint64_t{0};
inline constexpr std::uint32_t kMaxThreads = 1 << 24;

/// The events of a rank have one order, across its threads, in which time never falls.
struct Event {
  std::uint64_t index = 0;            ///< its place in that order
  std::uint64_t time_us = 0;          ///< since the run started
  std::uint64_t previous = kNoEvent;  ///< the index of the event that last gave this block its size
  std::int64_t bytes = 0;             ///< the block's size after the event
  std::int64_t old_bytes = 0;         ///< and before it
  std::int64_t heap_bytes = 0;        ///< the rank's live heap after the event
  std::uint32_t site = 0;             ///< where the block was first allocated
  std::uint32_t thread = 0;           ///< 0 is the main thread
  std::uint16_t call = 0;             ///< an index into EventDefinitions::calls
  EventKind kind = EventKind::allocate;

  bool is_heap() const { return kind <= EventKind::free; }
  bool leaves_a_block() const { return kind <= EventKind::reallocate; }
  std::int64_t change() const { return bytes - old_bytes; }
  bool operator==(const Event&) const = default;
};

/// Lets events travel between analysis processes.
void fields(auto& io, Event& event) {
  io(event.index, event.time_us, event.previous, event.bytes, event.old_bytes, event.heap_bytes, event.site,
     event.thread, event.call, event.kind);
}

struct EventSummary {
  std::uint64_t events = 0;
  std::uint32_t threads = 1;  ///< all that made an event, and the main one
  bool complete = true;       ///< false if the events end before the rank's history does
};

struct EventDefinitions {
  std::vector<std::string> calls;   ///< "malloc", "operator new", "MPI_Allreduce"
  std::vector<EventSummary> ranks;  ///< one for each of Reader::ranks(); none without events
};

}  // namespace wm::trace
