#pragma once

#include <filesystem>

#include "model/system/system.h"

namespace wm::system {

/// The shipped constants and knobs of a library over a transport. Where both have a constant, the
/// transport's holds.
MpiStack load_stack(Library library, Transport transport, const std::filesystem::path& config_dir);

}  // namespace wm::system
