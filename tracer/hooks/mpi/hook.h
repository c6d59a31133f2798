// Defines a hook under both its MPI_ and its PMPI_ name, since Fortran bindings call either.
#pragma once

#include <atomic>

#include "tracer/hooks/mpi/objects.h"
#include "tracer/hooks/next.h"
#include "tracer/recorder/events.h"

namespace wm::hooks::mpi {

/// The definition behind one hook.
class Target {
 public:
  constexpr Target(const char* name, const char* profiling_name)
      : name_(name), profiling_name_(profiling_name), traced_{profiling_name + 1} {}

  /// Null before the first call, and always where every call is an event.
  void* known() const { return function_.load(std::memory_order_acquire); }
  void* resolve();
  /// 0 if the definition is another tool's, which will call the PMPI_ name and be counted there; else 1.
  int weight() const { return weight_; }
  recorder::events::Visit visit() { return recorder::events::Visit(traced_, weight_ != 0); }

 private:
  const char* name_;
  const char* profiling_name_;
  std::atomic<void*> function_{nullptr};
  std::atomic<void*> resolved_{nullptr};
  int weight_ = 0;
  recorder::events::Function traced_;
};

/// Runs `note` with the allocator's hooks off, if this call is to be recorded.
template <typename Note>
void record(const Target& target, Note note) {
  if (target.weight() == 0 || !should_watch()) return;
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  note();
}

/// Requests posted and not yet completed. Completing a null or inactive one counts too, so this errs low.
inline constinit std::atomic<int> pending_requests{0};
inline constinit std::atomic<int> most_pending_requests{0};

inline void post_requests(int count) { pending_requests.fetch_add(count, std::memory_order_relaxed); }

/// Whether completing `count` sets no record and leaves no debt, so that a subtraction is all it takes.
inline bool is_routine_completion(int count) {
  const int pending = pending_requests.load(std::memory_order_relaxed);
  return pending >= count && pending <= most_pending_requests.load(std::memory_order_relaxed);
}

void complete_requests(int count);

}  // namespace wm::hooks::mpi

#define WM_UNWRAP(...) __VA_ARGS__

// If `is_routine`, the hook does `routine` and jumps to the library. If not, it does `before`, calls the
// library, and on success does `after`. The second path is a function of its own so that the first saves no
// registers.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WM_ONE_MPI_HOOK(symbol, name, parameters, arguments, is_routine, routine, before, after) \
  WM_HOOK int symbol parameters {                                                                \
    using Function = int parameters;                                                             \
    static constinit Target target{#symbol, "PMPI_" #name};                                      \
    struct Recorded {                                                                            \
      [[gnu::noinline]] static int call parameters {                                             \
        auto* const function = reinterpret_cast<Function*>(target.resolve());                    \
        const auto visit = target.visit();                                                       \
        record(target, [&] { before; });                                                         \
        const int status = function arguments;                                                   \
        if (status == 0) record(target, [&] { after; });                                         \
        return status;                                                                           \
      }                                                                                          \
    };                                                                                           \
    if (void* function = target.known(); function != nullptr && (is_routine)) [[likely]] {       \
      routine;                                                                                   \
      return reinterpret_cast<Function*>(function) arguments;                                    \
    }                                                                                            \
    return Recorded::call arguments;                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define WM_MPI_HOOK(name, ...)                   \
  WM_ONE_MPI_HOOK(MPI_##name, name, __VA_ARGS__) \
  WM_ONE_MPI_HOOK(PMPI_##name, name, __VA_ARGS__)

/// A hook that records after every successful call.
#define WM_MPI_AFTER(name, parameters, arguments, after) \
  WM_MPI_HOOK(name, parameters, arguments, false, , , after)
