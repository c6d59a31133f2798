// Blocks that another allocator cuts from memory that is already counted: OpenSHMEM's symmetric heap, and a
// program's own pools. All are counted exactly. Call these from inside a guard, without the lock.
#pragma once

#include "tracer/recorder/region.h"
#include "tracer/recorder/stacks.h"

namespace wm::recorder::inner_blocks {

/// `space` is symmetric or pool. A block at the same address is released first.
void allocated(Caller caller, format::Space space, std::uintptr_t address, std::size_t bytes);

/// The block keeps its first site. Returns false if it is not known.
bool resized(format::Space space, std::uintptr_t from, std::uintptr_t to, std::size_t bytes);

void released(format::Space space, std::uintptr_t address);

/// Releases every block that starts in the range.
void cleared(format::Space space, AddressRange range);

}  // namespace wm::recorder::inner_blocks
