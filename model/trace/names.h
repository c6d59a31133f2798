// Frames as people read them.
#pragma once

#include <string>
#include <string_view>

#include "model/trace/records.h"

namespace wm::trace {

/// Without return type, template arguments, parameters and compiler suffixes: "ns::Grid::resize".
std::string short_function_name(std::string_view demangled);

/// The short name, or "libfoo.so+0x1a2b" if the frame has none.
std::string function_label(const Definitions& definitions, const Frame& frame);

/// "build_halo (halo.c:41)", or "build_halo (libfoo.so)" without line information.
std::string frame_label(const Definitions& definitions, const Frame& frame);

}  // namespace wm::trace
