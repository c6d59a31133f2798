#include "model/base/saved_text.h"

#include <algorithm>
#include <filesystem>

#include "model/base/error.h"

namespace wm {
namespace {

/// Spreadsheets save "Unicode text" like this, and so does PowerShell.
std::string from_utf16(std::string_view bytes, const std::string& name) {
  const std::size_t high = bytes.starts_with('\xff') ? 1 : 0;
  const auto byte_at = [&](std::size_t at) { return static_cast<unsigned char>(bytes[at]); };
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units += static_cast<char16_t>(byte_at(at + high) << 8 | byte_at(at + 1 - high));
  try {
    return std::filesystem::path(units).string();  // The standard's one conversion that is not deprecated.
  } catch (const std::filesystem::filesystem_error&) {
    throw Error("{} is damaged UTF-16 text. Save it again as UTF-8.", name);
  }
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
std::string without_fences(std::string text) {
  for (std::size_t at = text.find("```"); at != std::string::npos; at = text.find("```", at + 1)) {
    const std::size_t length =
        at == 0 || text[at - 1] == '\n' ? std::min(text.find('\n', at), text.size()) - at : 0;
    text.replace(at, length, length, ' ');
  }
  return text;
}

}  // namespace

std::string uniform_text(std::string_view bytes, const std::string& name) {
  std::string text(bytes);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) text = from_utf16(text, name);
  constexpr std::pair<std::string_view, std::string_view> kReplacements[] = {
      {"\ufeff", ""}, {"\u200b", ""}, {"\u00a0", " "}, {"\u202f", " "}, {"\r\n", "\n"}, {"\r", "\n"}};
  for (const auto& [old, fresh] : kReplacements) text = replaced(text, old, fresh);
  return without_fences(without_colours(text));
}

}  // namespace wm
