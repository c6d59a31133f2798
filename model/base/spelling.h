#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wm {

/// The name that takes the fewest edits to reach from `word`, whatever the case. Empty if there are none.
std::string nearest_name(std::string_view word, const std::vector<std::string>& names);

}  // namespace wm
