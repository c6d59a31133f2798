// Starting and ending the recording of one process.
#pragma once

#include "tracer/format/part.h"
#include "tracer/recorder/state.h"

namespace wm::recorder {

/// Starts at the first hooked call, since other libraries' constructors allocate before ours runs.
void start_recording();

/// Whether a hook should record this call.
inline bool should_record() {
  if (inside) return false;
  if (mode.load(std::memory_order_relaxed) == Mode::unstarted) start_recording();
  return is_recording();
}

/// Releases are recorded even within another hook, as when a new-handler frees its reserve.
inline bool should_record_release() { return is_recording() && !holds_lock; }

/// Unlike is_recording(), false in a child that shares our memory through vfork.
bool is_recorded_process();

/// Safe in a signal handler.
void finish_recording(format::Ending ending);

}  // namespace wm::recorder
