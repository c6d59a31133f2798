#pragma once

#include <string>
#include <string_view>

namespace wm {

/// Text as people save or paste it, made uniform: UTF-8 with lines that end in \n, and no byte-order marks,
/// colour codes, code fences or unbreakable spaces. Line numbers stay as they were. `name` is for messages.
std::string uniform_text(std::string_view bytes, const std::string& name);

}  // namespace wm
