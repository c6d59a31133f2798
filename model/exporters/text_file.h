#pragma once

#include <fmt/format.h>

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

}  // namespace wm::exporters
