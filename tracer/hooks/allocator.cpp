#include "tracer/hooks/allocator.h"

#include <sys/resource.h>

#include <array>
#include <cstring>

#include "tracer/hooks/next.h"
#include "tracer/recorder/modules.h"

namespace wm::hooks {
namespace {

alignas(16) std::array<char, 4096> bootstrap_pool;
std::size_t bootstrap_used;
WM_THREAD_LOCAL bool resolving = false;

void* bootstrap_allocate(std::size_t size) {
  if (size > bootstrap_pool.size() - bootstrap_used) return nullptr;
  void* block = &bootstrap_pool[bootstrap_used];
  bootstrap_used += (size + 15) / 16 * 16;
  // Sends its free the slow way.
  recorder::blocks::filter_count(reinterpret_cast<std::uintptr_t>(block)) = 255;
  return block;
}

template <typename Function>
Function next_function(const char* name) {
  return reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

constinit Allocator real_allocator{};

[[gnu::always_inline]] inline void* checked(recorder::Caller caller, std::size_t size, void* pointer) {
  if (pointer != nullptr || size == 0 || !recorder::should_record()) return pointer;
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  recorder::ledger::failed(caller, size);
  return nullptr;
}

/// An unsampled call jumps to the allocator, so its hook never sees the result. Blocks that small only fail
/// under a limit such as `ulimit -v`, and only there do they pay for a look.
constexpr Allocator kCheckingAllocator{
    [](std::size_t size) { return checked(WM_CALLER(), size, real_allocator.malloc(size)); },
    [](void* pointer) { real_allocator.free(pointer); },
    [](std::size_t count, std::size_t size) {
      return checked(WM_CALLER(), count * size, real_allocator.calloc(count, size));
    },
    [](void* old, std::size_t size) { return checked(WM_CALLER(), size, real_allocator.realloc(old, size)); },
};

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/// False when called from within its own dlsym.
bool resolve() {
  if (resolving) return false;
  resolving = true;
  real_allocator = {next_function<decltype(Allocator::malloc)>("malloc"),
                    next_function<decltype(Allocator::free)>("free"),
                    next_function<decltype(Allocator::calloc)>("calloc"),
                    next_function<decltype(Allocator::realloc)>("realloc")};
  next_allocator = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) ? kCheckingAllocator : real_allocator;
  resolving = false;
  return true;
}

}  // namespace

constinit Allocator next_allocator{
    [](std::size_t size) { return resolve() ? next_allocator.malloc(size) : bootstrap_allocate(size); },
    [](void* pointer) {
      if (resolve()) next_allocator.free(pointer);
    },
    [](std::size_t count, std::size_t size) {
      return resolve() ? next_allocator.calloc(count, size) : bootstrap_allocate(count * size);
    },
    [](void* pointer, std::size_t size) {
      return resolve() ? next_allocator.realloc(pointer, size) : nullptr;
    },
};

bool is_bootstrap_block(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(bootstrap_pool.data()) <
         bootstrap_pool.size();
}

bool is_in_allocator(std::uintptr_t address) {
  const recorder::Locked locked;
  const auto* module = recorder::modules::find(address);
  return module != nullptr &&
         module == recorder::modules::find(reinterpret_cast<std::uintptr_t>(real_allocator.malloc));
}

void note_release(const void* pointer, Call call) {
  if (pointer == nullptr || !recorder::should_record_release()) return;
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  recorder::ledger::releasing(pointer, call);
}

}  // namespace wm::hooks
