#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "model/base/files.h"

namespace wm::exporters {

/// Appears under its name at commit().
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path) : file_(path) {}

  template <typename... Arguments>
  void print(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    fmt::format_to(fmt::appender(text_), pattern, std::forward<Arguments>(arguments)...);
    if (text_.size() >= kPieceBytes) flush();
  }

  void commit() {
    flush();
    file_.commit();
  }

 private:
  static constexpr std::size_t kPieceBytes = 1 << 16;

  void flush() {
    file_.write({text_.data(), text_.size()});
    text_.clear();
  }

  AtomicFile file_;
  fmt::memory_buffer text_;
};

/// For formats of lines that have no way to escape.
inline std::string on_one_line(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

}  // namespace wm::exporters
