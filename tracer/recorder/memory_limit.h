#pragma once

#include <cstdint>

namespace wm::recorder {

/// What this process and its neighbours may hold before the kernel kills one: the node's memory, or the
/// tightest limit of a control group above the process, as batch systems set.
std::uint64_t find_memory_limit();

}  // namespace wm::recorder
