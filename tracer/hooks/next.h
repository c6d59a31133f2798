// Finding the definition that a hook stands in front of.
#pragma once

#include <dlfcn.h>

#include <atomic>

#define WM_HOOK extern "C" [[gnu::visibility("default")]]

namespace wm::hooks {

/// Looks `name` up after this library, and failing that in every loaded one: Python and plug-in hosts load
/// libraries locally, out of RTLD_NEXT's reach. Null if there is none.
void* find_next(const char* name);

/// The same from the start of the search order, for data: a program may hold its own copy of a variable.
void* find_first(const char* name);

/// Only along the search order, and so quick to fail.
void* find_next_in_order(const char* name);

/// The load address of the library that holds `address`.
const void* library_of(const void* address);

template <typename Function>
class Next {
 public:
  explicit constexpr Next(const char* name) : name_(name) {}

  Function* get() {
    void* function = function_.load(std::memory_order_relaxed);
    if (function == nullptr) [[unlikely]] {
      function = find_next(name_);
      function_.store(function, std::memory_order_relaxed);
    }
    return reinterpret_cast<Function*>(function);
  }

  bool try_early() {
    void* function = find_next_in_order(name_);
    if (function != nullptr) function_.store(function, std::memory_order_relaxed);
    return function != nullptr;
  }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) {
    return get()(arguments...);
  }

 private:
  const char* name_;
  std::atomic<void*> function_{nullptr};
};

/// For constructors. A look-up on first use takes the loader's lock, is not safe in a signal handler, and
/// clears an error that the program may be about to ask dlerror() for.
template <typename... Functions>
void look_up_early(Next<Functions>&... functions) {
  (functions.try_early(), ...);
}

}  // namespace wm::hooks
