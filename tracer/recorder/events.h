// Keeps every heap event and MPI call, in exact mode. The program's threads fill a ring, and the monitor
// empties it into a file, so that the program itself never writes to the run's file system.
#pragma once

#include <atomic>
#include <cstdint>

#include "tracer/format/events.h"
#include "tracer/recorder/blocks.h"

namespace wm::recorder::events {

/// Set once at the start, in exact mode. Call none of the following without it.
inline constinit bool wanted = false;

void start();

/// Call without the lock, before recording. Waits while the monitor is far behind.
void make_room();

// These need the lock.
void allocated(std::uint64_t time_us, format::Call call, Block block);
void released(std::uint64_t time_us, format::Call call, Block block);
void detached(Block block);
void reallocated(std::uint64_t time_us, Block block);
void dropped(std::uint64_t time_us);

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
