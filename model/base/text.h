#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wm {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::vector<std::string_view> split(std::string_view text, std::string_view separator);
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// A letter or underscore, then letters, digits, underscores, dots and dashes.
bool is_identifier(std::string_view text);

/// "a", "a and b", "a, b and c".
std::string list_in_words(const std::vector<std::string>& items);

/// "1 rank", "65,536 ranks".
std::string counted(double count, std::string_view noun);

/// One word for a POSIX shell, quoted only if it has to be.
std::string shell_word(std::string_view text);
std::string shell_line(const std::vector<std::string>& words);

}  // namespace wm
