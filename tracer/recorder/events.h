// Keeps every heap event and MPI call, in exact mode. The program's threads fill a ring, and the monitor
// empties it into a file, so that the program itself never writes to the run's file system.
#pragma once

#include <atomic>
#include <cstdint>

#include "tracer/format/events.h"
#include "tracer/recorder/blocks.h"

namespace wm::recorder::events {

/// Set once at the start, in exact mode. Only make_room() and Visit may be used without it.
inline constinit bool wanted = false;

void start();

inline constinit std::atomic<bool> may_be_crowded{false};
void wait_for_room();

/// Call without the lock, before recording. Waits while the monitor is far behind.
inline void make_room() {
  if (may_be_crowded.load(std::memory_order_relaxed)) wait_for_room();
}

// These need the lock.

/// The number that the next event will have.
inline constinit std::uint64_t count = 0;

/// As now_us(), but cheaper where events crowd, and then up to a microsecond behind.
std::uint64_t time_us();

void allocated(std::uint64_t time_us, format::Call call, Block block);
void reallocated(std::uint64_t time_us, const Tracked& old, std::uint64_t bytes);
void released(std::uint64_t time_us, format::Call call, const Tracked& block);

/// Writes out what the ring holds. Call without the lock.
void spill();

/// A function whose calls are recorded.
struct Function {
  const char* name;
  format::Call number{};  ///< given at its first call
};

/// Records entering a function now, and leaving it at the end of the scope. Use it outside a guard.
class Visit {
 public:
  explicit Visit(Function& function, bool counts = true)
      : function_(wanted && counts && enter(function) ? &function : nullptr) {}
  ~Visit() {
    if (function_ != nullptr) leave(*function_);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

 private:
  static bool enter(Function& function);
  static void leave(const Function& function);

  const Function* function_;
};

}  // namespace wm::recorder::events
