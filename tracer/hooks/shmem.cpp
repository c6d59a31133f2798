// OpenSHMEM: its start and end, and the symmetric heap. The calls hold barriers, so no lock is held across
// them. Unrelated libraries use these plain names too, so every hook passes on all six argument registers
// and the result, and records only once a real OpenSHMEM has started.
#include <cstdio>
#include <cstdlib>

#include "tracer/hooks/next.h"
#include "tracer/recorder/inner_blocks.h"
#include "tracer/recorder/ledger.h"
#include "tracer/recorder/lifecycle.h"
#include "tracer/recorder/mappings.h"
#include "tracer/recorder/monitor.h"
#include "tracer/recorder/store.h"

namespace {

using wm::format::Space;
using wm::recorder::Caller;
namespace recorder = wm::recorder;
namespace inner_blocks = recorder::inner_blocks;

using Word = std::uintptr_t;
using Function = Word(Word, Word, Word, Word, Word, Word);

/// The library's functions call each other, and tools call their p-prefixed twins. The outermost counts.
WM_THREAD_LOCAL int depth = 0;
constinit std::atomic<bool> running{false};

struct Call {
  Caller caller;
  Function* next;
  std::array<Word, 6> words;

  Word forward() const {
    if (next == nullptr) return 0;  // The program only looked whether the name exists.
    ++depth;
    const Word result = next(words[0], words[1], words[2], words[3], words[4], words[5]);
    --depth;
    return result;
  }

  /// Fortran passes everything by reference.
  template <typename T>
  T referenced(std::size_t index) const {
    return *reinterpret_cast<const T*>(words[index]);
  }
};

template <typename Record>
void record(Record record_call) {
  if (depth > 0 || !running || !recorder::should_record()) return;
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  record_call();
}

/// The heap is the mapping that its blocks lie in.
void note_extent(Word block, std::size_t bytes) {
  const recorder::AddressRange heap = recorder::mappings::around(block);
  wm::format::Process& process = recorder::store::process();
  if (heap.end == 0) return;
  if (process.symmetric_reserved_bytes == 0) process.symmetric_reserved_bytes = heap.end - heap.begin;
  process.symmetric_extent_bytes = std::max(process.symmetric_extent_bytes, block + bytes - heap.begin);
}

/// `old` is 0 for a new block.
void note_block(Caller caller, Word old, Word block, std::size_t bytes) {
  if (block != 0) {
    if (old == 0 || !inner_blocks::resized(Space::symmetric, old, block, bytes))
      inner_blocks::allocated(caller, Space::symmetric, block, bytes);
    note_extent(block, bytes);
  } else if (bytes > 0) {
    recorder::ledger::failed(caller, bytes);
  } else {
    inner_blocks::released(Space::symmetric, old);
  }
}

Word allocate(const Call& call, Word old, std::size_t bytes) {
  const Word block = call.forward();
  record([&] { note_block(call.caller, old, block, bytes); });
  return block;
}

Word allocate_array(const Call& call) {
  std::size_t bytes = 0;
  return allocate(call, 0, __builtin_mul_overflow(call.words[0], call.words[1], &bytes) ? SIZE_MAX : bytes);
}

/// A program that finds this name only because of the hook still gets its block.
Word allocate_with_hints(Call call) {
  if (call.next == nullptr) call.next = reinterpret_cast<Function*>(wm::hooks::find_next("shmem_malloc"));
  return allocate(call, 0, call.words[0]);
}

Word release(const Call& call) {
  record([&] { inner_blocks::released(Space::symmetric, call.words[0]); });
  return call.forward();
}

/// SHPALLOC and SHPCLMOVE take a pointer, a length in 32-bit words and a status that is negative on failure.
Word allocate_for_fortran(const Call& call, bool moves) {
  Word old = 0;
  record([&] { old = moves ? call.referenced<Word>(0) : 0; });
  const Word result = call.forward();
  record([&] {
    const std::size_t bytes = std::size_t{4} * std::max(call.referenced<int>(1), 0);
    if (bytes > 0)
      note_block(call.caller, old, call.referenced<int>(2) >= 0 ? call.referenced<Word>(0) : 0, bytes);
  });
  return result;
}

Word release_for_fortran(const Call& call) {
  record([&] { inner_blocks::released(Space::symmetric, call.referenced<Word>(0)); });
  return call.forward();
}

/// The heap is about to go, with every block that is still in it.
void before_teardown() {
  record([] {
    recorder::monitor::measure();
    inner_blocks::cleared(Space::symmetric, {0, ~Word{0}});
    running = false;
  });
}

template <typename Signature>
Signature* function_beside(const Call& call, const char* name) {
  void* function = wm::hooks::find_next(name);
  // A tool in front of the library need not define it; then the profiling name is proof enough.
  const bool is_related = name[0] == 'p' || wm::hooks::library_of(function) ==
                                                wm::hooks::library_of(reinterpret_cast<void*>(call.next));
  return is_related ? reinterpret_cast<Signature*>(function) : nullptr;
}

Word start(const Call& call, bool has_status) {
  const recorder::ledger::LibrarySetUp set_up(call.caller);
  const Word result = call.forward();
  if ((has_status && static_cast<int>(result) != 0) || depth > 0 || running || !recorder::should_record())
    return result;
  const recorder::Inside guard;
  const recorder::KeepErrno keep_errno;
  auto* my_pe = function_beside<int()>(call, "shmem_my_pe");
  auto* pe_count = function_beside<int()>(call, "shmem_n_pes");
  if (my_pe == nullptr || pe_count == nullptr) {
    my_pe = function_beside<int()>(call, "pshmem_my_pe");
    pe_count = function_beside<int()>(call, "pshmem_n_pes");
  }
  if (my_pe == nullptr || pe_count == nullptr) return result;

  wm::format::Process& process = recorder::store::process();
  process.shmem_started = 1;
  if (process.mpi_started == 0) {
    process.rank = my_pe();
    process.world_size = pe_count();
    recorder::ledger::set_world_size(process.world_size);
    std::snprintf(process.mpi_version.data(), process.mpi_version.size(), "OpenSHMEM");
  }
  running = true;
  // Without a call to finalize, the library ends in an exit handler, which runs after this one.
  std::atexit(before_teardown);
  return result;
}

Word finalize(const Call& call) {
  const recorder::ledger::LibrarySetUp set_up(call.caller);
  before_teardown();
  return call.forward();
}

Word exit_job(const Call& call) {
  if (running) recorder::finish_recording(wm::format::Ending::mpi_abort);
  return call.forward();
}

}  // namespace

#define WM_WORD_HOOK(name, action)                                    \
  WM_HOOK Word name(Word a, Word b, Word c, Word d, Word e, Word f) { \
    static constinit wm::hooks::Next<Function> next{#name};           \
    const Call call{WM_CALLER(), next.get(), {a, b, c, d, e, f}};     \
    return action;                                                    \
  }
#define WM_SHMEM_HOOK(name, action) WM_WORD_HOOK(name, action) WM_WORD_HOOK(p##name, action)

WM_SHMEM_HOOK(shmem_init, start(call, false))
WM_SHMEM_HOOK(shmem_init_thread, start(call, true))
WM_SHMEM_HOOK(start_pes, start(call, false))
WM_SHMEM_HOOK(shmem_finalize, finalize(call))
WM_SHMEM_HOOK(shmem_global_exit, exit_job(call))

WM_SHMEM_HOOK(shmem_malloc, allocate(call, 0, a))
WM_SHMEM_HOOK(shmalloc, allocate(call, 0, a))
WM_SHMEM_HOOK(shmem_malloc_with_hints, allocate_with_hints(call))
WM_SHMEM_HOOK(shmemx_malloc_with_hint, allocate_with_hints(call))
WM_SHMEM_HOOK(shmem_calloc, allocate_array(call))
WM_SHMEM_HOOK(shmem_align, allocate(call, 0, b))
WM_SHMEM_HOOK(shmemalign, allocate(call, 0, b))
WM_SHMEM_HOOK(shmem_realloc, allocate(call, a, b))
WM_SHMEM_HOOK(shrealloc, allocate(call, a, b))
WM_SHMEM_HOOK(shmem_free, release(call))
WM_SHMEM_HOOK(shfree, release(call))

WM_SHMEM_HOOK(shpalloc_, allocate_for_fortran(call, false))
WM_SHMEM_HOOK(shpclmove_, allocate_for_fortran(call, true))
WM_SHMEM_HOOK(shpdeallc_, release_for_fortran(call))
