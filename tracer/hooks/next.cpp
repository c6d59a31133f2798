#include "tracer/hooks/next.h"

#include <link.h>

#include <array>
#include <cstdio>

#include "tracer/recorder/state.h"

namespace wm::hooks {
namespace {

struct NthLibrary {
  int remaining;
  std::array<char, 1024> path;
};

void* find_in_local_libraries(const char* name) {
  const void* self = library_of(reinterpret_cast<const void*>(&find_next));
  // One at a time, since dlopen inside dl_iterate_phdr takes the loader's locks in the wrong order.
  for (int index = 1;; ++index) {
    NthLibrary library{index, {}};
    const auto visit = [](dl_phdr_info* info, std::size_t /*size*/, void* context) {
      auto& wanted = *static_cast<NthLibrary*>(context);
      if (wanted.remaining-- > 0) return 0;
      std::snprintf(wanted.path.data(), wanted.path.size(), "%s", info->dlpi_name);
      return 1;
    };
    if (dl_iterate_phdr(visit, &library) == 0) return nullptr;
    void* handle = dlopen(library.path.data(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    void* symbol = dlsym(handle, name);
    // The handle stays open, so that the address stays valid.
    if (symbol != nullptr && library_of(symbol) != self) return symbol;
    dlclose(handle);
  }
}

void* find(void* scope, const char* name) {
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  if (void* symbol = dlsym(scope, name)) return symbol;
  void* symbol = find_in_local_libraries(name);
  dlerror();  // Our failed look-ups are not the program's.
  return symbol;
}

}  // namespace

void* find_next(const char* name) { return find(RTLD_NEXT, name); }

void* find_next_in_order(const char* name) {
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  void* symbol = dlsym(RTLD_NEXT, name);
  if (symbol == nullptr) dlerror();
  return symbol;
}

void* find_first(const char* name) { return find(RTLD_DEFAULT, name); }

const void* library_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

}  // namespace wm::hooks
