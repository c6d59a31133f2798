#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace wm {

/// Control characters become '?', so that a user's text can neither end a line nor steer a terminal.
inline std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return safe;
}

}  // namespace wm
