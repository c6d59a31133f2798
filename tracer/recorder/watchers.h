// The process's side of `wmpredict watch`. It never depends on a watcher being there, or staying.
#pragma once

#include <cstdint>

#include "tracer/format/part.h"

namespace wm::recorder::watchers {

/// Adds a pulse if anything has changed. Call with the lock.
void publish(const format::Resident& now);

// The rest are for the monitor, without the lock.

/// Whether a watcher would like the part to be written now.
bool want_flush();

/// Reads what watchers ask for, just after a flush. During a pause it holds the lock, which stops the
/// threads that allocate, across calls to `rest`. That returns false if the monitor has other work.
void listen(bool (*rest)(std::uint64_t time_us));

}  // namespace wm::recorder::watchers
