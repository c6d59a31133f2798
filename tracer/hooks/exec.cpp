// Keeps the tracer first in LD_PRELOAD when a launcher or a script sets that variable to something else,
// as `mpirun -x LD_PRELOAD=libjemalloc.so` does. Where the variable is unset, it stays unset.
// These run between fork and exec, so they use the stack only.
#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "tracer/hooks/next.h"

namespace {

using wm::hooks::Next;
using Strings = char* const*;
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*, Strings,
                  Strings);

constexpr std::string_view kPreload = "LD_PRELOAD=";

constinit Next<int(const char*, Strings, Strings)> next_execve{"execve"};
constinit Next<int(const char*, Strings, Strings)> next_execvpe{"execvpe"};
constinit Next<Spawn> next_posix_spawn{"posix_spawn"};
constinit Next<Spawn> next_posix_spawnp{"posix_spawnp"};
std::string_view own_path;

[[gnu::constructor]] void prepare() {
  wm::hooks::look_up_early(next_execve, next_execvpe, next_posix_spawn, next_posix_spawnp);
  Dl_info info{};
  if (dladdr(&own_path, &info) == 0) return;
  own_path = info.dli_fname;
  // LD_PRELOAD cannot hold a space, so we were found through the search path.
  if (own_path.find(' ') != std::string_view::npos) own_path.remove_prefix(own_path.rfind('/') + 1);
}

template <typename Start>
int with_tracer_first(Strings environment, Start start) {
  std::size_t count = 0;
  const char* preload = nullptr;
  std::size_t preload_index = 0;
  bool tracing = false;
  for (; environment != nullptr && environment[count] != nullptr; ++count) {
    const std::string_view entry = environment[count];
    tracing |= entry.starts_with("WMPREDICT_DIR=");
    if (entry.starts_with(kPreload)) {
      preload = environment[count] + kPreload.size();
      preload_index = count;
    }
  }
  if (!tracing || preload == nullptr || *preload == '\0' || std::string_view(preload).starts_with(own_path)) {
    return start(environment);
  }
  auto** copy = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  std::copy_n(environment, count + 1, copy);
  auto* entry = static_cast<char*>(alloca(kPreload.size() + own_path.size() + std::strlen(preload) + 2));
  char* const after_own_path = std::ranges::copy(own_path, std::ranges::copy(kPreload, entry).out).out;
  stpcpy(stpcpy(after_own_path, ":"), preload);
  copy[preload_index] = entry;
  return start(copy);
}

}  // namespace

WM_HOOK int execve(const char* path, Strings arguments, Strings environment) noexcept {
  return with_tracer_first(environment, [&](Strings mended) { return next_execve(path, arguments, mended); });
}

WM_HOOK int execvpe(const char* file, Strings arguments, Strings environment) noexcept {
  return with_tracer_first(environment,
                           [&](Strings mended) { return next_execvpe(file, arguments, mended); });
}

WM_HOOK int execv(const char* path, Strings arguments) noexcept { return execve(path, arguments, environ); }

WM_HOOK int execvp(const char* file, Strings arguments) noexcept { return execvpe(file, arguments, environ); }

WM_HOOK int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                        const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  return with_tracer_first(environment, [&](Strings mended) {
    return next_posix_spawn(pid, path, actions, attributes, arguments, mended);
  });
}

WM_HOOK int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                         const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  return with_tracer_first(environment, [&](Strings mended) {
    return next_posix_spawnp(pid, file, actions, attributes, arguments, mended);
  });
}
