// The allocator behind the hooks, and the two steps that every allocating hook is made of.
#pragma once

#include <cstddef>

#include "tracer/recorder/gates.h"
#include "tracer/recorder/ledger.h"
#include "tracer/recorder/lifecycle.h"

namespace wm::hooks {

using format::Call;

struct Allocator {
  void* (*malloc)(std::size_t);
  void (*free)(void*);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
};

/// Starts out as stubs that look up the real functions, so that no call has to check for null.
[[gnu::visibility("hidden")]] extern constinit Allocator next_allocator;

/// Blocks that dlsym asked for before the allocator was known. They are never freed.
bool is_bootstrap_block(const void* pointer);

/// Whether `address` is in a replacement allocator's code. Its own mappings are the heap, not more memory.
bool is_in_allocator(std::uintptr_t address);

/// Runs `allocate` for a call that gates::lets_pass() did not wave through.
template <Call Function, typename Allocate>
void* allocate_and_record(recorder::Caller caller, std::size_t size, Allocate allocate) {
  const recorder::gates::Weight weight = recorder::gates::weigh(caller, size);
  if (weight.skipped() || !recorder::should_record()) return allocate();
  const recorder::Inside guard;  // An allocator that calls itself counts once.
  void* pointer = allocate();
  const recorder::KeepErrno keep_errno;
  if (pointer != nullptr) {
    recorder::ledger::allocated(caller, pointer, size, weight, Function);
  } else if (size > 0) {
    recorder::ledger::failed(caller, size);
  }
  return pointer;
}

template <Call Function, typename Allocate>
[[gnu::always_inline]] inline void* traced(recorder::Caller caller, std::size_t size, Allocate allocate) {
  return recorder::gates::lets_pass(caller, size) ? allocate()
                                                  : allocate_and_record<Function>(caller, size, allocate);
}

/// Call before a block is freed, if blocks::may_be_tracked().
void note_release(const void* pointer, Call call);

}  // namespace wm::hooks
