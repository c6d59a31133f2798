// Text for people, 80 columns wide. Results go to standard output; the rest to standard error.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

namespace wm::cli {

inline constexpr std::size_t kColumns = 80;

enum class Style { plain, bold, dim, good, caution, bad };

/// Colour appears on a terminal only, and never with NO_COLOR.
std::string styled(std::string_view text, Style style);

/// Cut to `width` characters, dropping what says least first. Control characters become '?'.
std::string shortened(std::string_view text, std::size_t width);

/// Wrapped at spaces. `first` starts the first line, and spaces of the same width start the others.
std::string wrapped(std::string_view text, std::string_view first = "");

void print_paragraph(std::string_view text, Style style = Style::plain);
void print_heading(std::string_view text);
void print_item(std::string_view text);
/// Suggests a command, ready to paste.
void print_next(std::string_view command);

void print_note(std::string_view text);
/// Suggests a command on standard error, where standard output belongs to another program.
void print_next_note(std::string_view command);
void print_warning(std::string_view text);
void print_error(std::string_view text);

/// Aligned columns. Text columns give way, the widest first, when a row would not fit.
class Table {
 public:
  enum class Align { left, right };
  struct Column {
    std::string title;
    Align align = Align::left;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}
  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  void print() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

/// A line on a terminal that appears once the work has taken half a second, and clears itself.
class Progress {
 public:
  explicit Progress(std::string label) : label_(std::move(label)) {}
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(std::size_t done, std::size_t total);

 private:
  std::string label_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool shown_ = false;
};

}  // namespace wm::cli
