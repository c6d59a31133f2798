// Gives each distinct stack a site, and stores the stack in the part's call tree. Callers hold the lock.
#pragma once

#include <cstdint>

#include "tracer/recorder/stacks.h"

namespace wm::recorder::sites {

/// Stacks are cut to this many frames when time or room is short.
inline constexpr std::uint32_t kShortDepth = 3;

bool start();

/// Past a few tens of thousands of sites, new stacks of unimportant blocks are cut short.
std::uint32_t intern(const Stack& stack, format::Space space, bool important);

}  // namespace wm::recorder::sites
