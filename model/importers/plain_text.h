// Text as it was saved or pasted, made uniform and taken apart.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace wm::importers {

/// As uniform_text, but throws an Error for what is not text, or has more than kMaxLines.
std::string to_plain_text(std::string_view bytes, const std::string& name);

/// Split at runs of spaces and tabs.
std::vector<std::string> words_of(std::string_view line);

bool has_digit(std::string_view text);
bool is_digits(std::string_view text);

/// A line of dashes or the like, as is drawn under a header.
bool is_rule(std::string_view line);

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// By a shell pattern, whatever the case. A name that sacct cut short, with a +, matches by its start.
bool matches_name(const std::string& pattern, const std::string& name);

/// "a, b, c, d and 7 more"
std::string list_briefly(std::vector<std::string> items);

}  // namespace wm::importers
