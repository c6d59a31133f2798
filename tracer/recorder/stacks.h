// Call stacks. libgcc's unwinder is right but slow, so each frame that it finds is remembered by its
// return address and stack pointer, and later stacks are followed through those frames with one load each.
#pragma once

#include <array>
#include <cstdint>

#include "tracer/format/part.h"

namespace wm::recorder {

/// The code that called a hook: where it resumes, and its stack pointer.
struct Caller {
  std::uintptr_t pc;
  const char* sp;
};

/// A macro, since it has to be evaluated in the hook's own frame.
#define WM_CALLER()                                                \
  wm::recorder::Caller {                                           \
    reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)), \
        static_cast<const char*>(__builtin_dwarf_cfa())            \
  }

struct Stack {
  std::array<format::Location, format::kMaxStackDepth> frames;  ///< innermost first
  std::uint32_t depth;
  /// Where the next two return addresses are, from the caller's stack pointer. If unknown, the caller's own.
  std::array<std::int32_t, 2> ancestor_offsets;
};

namespace stacks {

bool start();

/// Fills `stack` with up to `max_depth` frames. Call with the lock, which is let go while unwinding.
/// Returns whether that was necessary. Without `may_unwind`, the stack ends at the first unknown frame.
bool capture(Caller caller, std::uint32_t max_depth, bool may_unwind, Stack& stack);

/// Inside its `outer_depth` outermost frames, leaves a stack only the frame by which each module is entered.
void outline(Stack& stack, std::uint32_t outer_depth);

/// Call without the lock, after a library may have been unloaded.
void notice_unloading();

}  // namespace stacks
}  // namespace wm::recorder
