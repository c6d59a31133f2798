#include "model/importers/plain_text.h"

#include <fnmatch.h>

#include "model/base/error.h"
#include "model/base/saved_text.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/importers/import.h"

namespace wm::importers {
namespace {

constexpr std::string_view kDigits = "0123456789";

}  // namespace

std::string to_plain_text(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0"))
    throw Error("{} is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive.", name);
  if (bytes.starts_with("\x1f\x8b")) throw Error("{} is compressed. Unpack it first.", name);
  std::string text = uniform_text(bytes, name);
  if (text.find('\0') != std::string::npos) {
    throw Error(
        "{} is neither text nor a file with a wmpredict trace. Name a trace by its path, and save a table as "
        "UTF-8 CSV.",
        name);
  }
  if (static_cast<std::size_t>(std::ranges::count(text, '\n')) > kMaxLines) {
    throw Error("{} is past the limit of {} lines. Keep the jobs of one program.", name,
                format_count(kMaxLines));
  }
  return text;
}

std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size())))
    words.emplace_back(line.substr(0, line.find_first_of(" \t")));
  return words;
}

bool has_digit(std::string_view text) { return text.find_first_of(kDigits) != std::string_view::npos; }

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == std::string_view::npos;
}

bool is_rule(std::string_view line) {
  return line.find_first_of("-=") != std::string_view::npos &&
         line.find_first_not_of("-=:+| \t") == std::string_view::npos;
}

bool matches_name(const std::string& pattern, const std::string& name) {
  if (name.ends_with('+') && to_lower(pattern).starts_with(to_lower(name.substr(0, name.size() - 1))))
    return true;
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

std::string list_briefly(std::vector<std::string> items) {
  constexpr std::size_t kShown = 4;
  if (const std::size_t count = items.size(); count > kShown + 1) {
    items.resize(kShown);
    items.push_back(format_count(static_cast<double>(count - kShown)) + " more");
  }
  return list_in_words(items);
}

}  // namespace wm::importers
