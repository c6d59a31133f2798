// The start and end of MPI, for any ABI. Both the MPI_ and the PMPI_ names are hooked, since Fortran
// bindings call either; every step here is safe to take twice.
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "tracer/hooks/next.h"
#include "tracer/recorder/ledger.h"
#include "tracer/recorder/lifecycle.h"
#include "tracer/recorder/monitor.h"
#include "tracer/recorder/store.h"

namespace {

using wm::hooks::find_first;
using wm::hooks::Next;
namespace recorder = wm::recorder;

/// Open MPI's handles are pointers and MPICH's are integers. Both travel in one register.
using Handle = std::uintptr_t;

constexpr Handle kMpichWorld = 0x44000000;
constexpr Handle kStandardAbiWorld = 0x101;

template <typename Function>
Function* mpi_function(const char* name) {
  return reinterpret_cast<Function*>(wm::hooks::find_next(name));
}

/// 0 if the ABI is not known: a wrong handle would abort the program.
Handle world_handle(const char* version) {
  if (void* world = find_first("ompi_mpi_comm_world")) return reinterpret_cast<Handle>(world);
  if (find_first("MPI_Abi_get_version") != nullptr && find_first("MPIR_Dup_fn") == nullptr)
    return kStandardAbiWorld;
  for (const char* family : {"MPICH", "MVAPICH", "Intel(R) MPI"}) {
    if (std::strstr(version, family) != nullptr) return kMpichWorld;
  }
  return 0;
}

int after_init(int status) {
  if (status != 0 || !recorder::should_record() || recorder::store::process().mpi_started != 0) return status;
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  wm::format::Process& process = recorder::store::process();
  process.mpi_started = 1;

  std::array<char, 8193> version{};  // MPICH's limit, the largest.
  int length = 0;
  if (auto* get_version = mpi_function<int(char*, int*)>("PMPI_Get_library_version"))
    get_version(version.data(), &length);
  std::memcpy(process.mpi_version.data(), version.data(), process.mpi_version.size() - 1);

  auto* get_rank = mpi_function<int(Handle, int*)>("PMPI_Comm_rank");
  auto* get_size = mpi_function<int(Handle, int*)>("PMPI_Comm_size");
  if (const Handle world = world_handle(version.data());
      world != 0 && get_rank != nullptr && get_size != nullptr) {
    get_rank(world, &process.rank);
    get_size(world, &process.world_size);
    recorder::ledger::set_world_size(process.world_size);
  }
  return status;
}

void measure_before_teardown() {
  if (!recorder::should_record()) return;
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  recorder::monitor::measure();
}

template <typename Finalize>
int finalize(Finalize& next) {
  measure_before_teardown();
  const int status = next();
  if (recorder::is_recording()) recorder::store::process().mpi_finished = 1;
  return status;
}

template <typename Abort>
int abort_job(Abort& next, Handle communicator, int code) {
  recorder::finish_recording(wm::format::Ending::mpi_abort);
  return next(communicator, code);
}

}  // namespace

#define WM_SESSION_HOOKS(prefix)                                                            \
  WM_HOOK int prefix##_Init(int* count, char*** arguments) {                                \
    static constinit Next<int(int*, char***)> next{#prefix "_Init"};                        \
    return after_init(next(count, arguments));                                              \
  }                                                                                         \
  WM_HOOK int prefix##_Init_thread(int* count, char*** arguments, int wanted, int* given) { \
    static constinit Next<int(int*, char***, int, int*)> next{#prefix "_Init_thread"};      \
    return after_init(next(count, arguments, wanted, given));                               \
  }                                                                                         \
  WM_HOOK int prefix##_Finalize() {                                                         \
    static constinit Next<int()> next{#prefix "_Finalize"};                                 \
    return finalize(next);                                                                  \
  }                                                                                         \
  WM_HOOK int prefix##_Abort(Handle communicator, int code) {                               \
    static constinit Next<int(Handle, int)> next{#prefix "_Abort"};                         \
    return abort_job(next, communicator, code);                                             \
  }

WM_SESSION_HOOKS(MPI)
WM_SESSION_HOOKS(PMPI)
