#include "model/importers/plain_text.h"

#include <fnmatch.h>
#include <iconv.h>

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/importers/import.h"

namespace wm::importers {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// Spreadsheets save "Unicode text" like this, and so does PowerShell.
std::string from_utf16(std::string bytes, const std::string& name) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  if (unread > 0) throw Error("{} is damaged UTF-16 text. Save it again as UTF-8.", name);
  return text.erase(text.size() - room);
}

std::string replaced(std::string_view text, std::string_view old, std::string_view fresh) {
  std::string result;
  for (std::size_t at = text.find(old); at != std::string_view::npos; at = text.find(old)) {
    result.append(text.substr(0, at)).append(fresh);
    text.remove_prefix(at + old.size());
  }
  return result.append(text);
}

std::string without_colours(std::string_view text) {
  std::string result;
  for (std::size_t at = text.find("\x1b["); at != std::string_view::npos; at = text.find("\x1b[")) {
    result.append(text.substr(0, at));
    text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", at + 2), text.size() - 1) + 1);
  }
  return result.append(text);
}

/// Text that was copied from a chat or a wiki may keep the lines around its code block.
std::string without_fences(std::string_view text) {
  std::string result;
  for (const std::string_view line : split(text, "\n"))
    result.append(line.starts_with("```") ? "" : line).append("\n");
  return result;
}

}  // namespace

std::string to_plain_text(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xd0\xcf\x11\xe0"))
    throw Error("{} is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive.", name);
  if (bytes.starts_with("\x1f\x8b")) throw Error("{} is compressed. Unpack it first.", name);
  std::string text(bytes);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) text = from_utf16(text, name);
  if (text.find('\0') != std::string::npos) {
    throw Error(
        "{} is neither text nor a file with a wmpredict trace. Name a trace by its path, and save a table as "
        "UTF-8 CSV.",
        name);
  }
  constexpr std::pair<std::string_view, std::string_view> kReplacements[] = {
      {"\ufeff", ""}, {"\u200b", ""}, {"\u00a0", " "}, {"\u202f", " "}, {"\r\n", "\n"}, {"\r", "\n"}};
  for (const auto& [old, fresh] : kReplacements) text = replaced(text, old, fresh);
  if (static_cast<std::size_t>(std::ranges::count(text, '\n')) > kMaxLines) {
    throw Error("{} is past the limit of {} lines. Keep the jobs of one program.", name,
                format_count(kMaxLines));
  }
  return without_fences(without_colours(text));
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
