#include "tracer/hooks/mpi/hook.h"

#include <algorithm>

#include "tracer/recorder/communication.h"

namespace wm::hooks::mpi {

void* Target::resolve() {
  if (void* function = resolved_.load(std::memory_order_acquire)) return function;
  void* function = find_next(name_);
  weight_ = library_of(function) == library_of(find_next(profiling_name_)) ? 1 : 0;
  resolved_.store(function, std::memory_order_release);
  return function;
}

void complete_requests(int count) {
  int pending = pending_requests.load(std::memory_order_relaxed);
  while (!pending_requests.compare_exchange_weak(pending, std::max(pending - std::max(count, 0), 0))) {
  }
  if (pending <= most_pending_requests.load(std::memory_order_relaxed)) return;
  most_pending_requests.store(pending, std::memory_order_relaxed);
  recorder::communication::note_pending_requests(pending);
}

}  // namespace wm::hooks::mpi
