// A document for people, written once and saved as HTML or as Markdown. Every string is plain text: the
// format escapes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wm::cli::page {

enum class Tone { plain, muted, good, caution, bad };

struct Cell {
  std::string text;
  std::optional<double> value{};  ///< what it sorts by, if not its text
  Tone tone = Tone::plain;
  std::string note{};    ///< in small print
  std::string detail{};  ///< on hover
  bool marked = false;
};

/// Of a component, with its library in small print.
Cell name_cell(std::string name);
Cell size_cell(double bytes);
inline Cell bytes_cell(std::int64_t bytes) { return size_cell(static_cast<double>(bytes)); }
Cell count_cell(double count);

struct Column {
  enum class Type {
    text,
    code,
    number,
    bar,  ///< a number, drawn against the column's largest
  };

  std::string title;
  Type type = Type::text;
};

struct Sheet {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows{};
  bool is_map = false;  ///< coloured cells in a fixed order
};

struct Chart {
  std::string kind;  ///< one of those that the page's script draws
  std::string description;
  std::string json;
  Sheet numbers{};  ///< for readers who cannot see it, and for Markdown
};

struct Fact {
  std::string label;
  std::string value;
  std::string note;
};

/// The first screen.
struct Summary {
  std::string title;
  Tone tone = Tone::plain;
  std::string headline{};
  std::vector<std::string> reasons{};
  std::vector<Fact> facts{};
  std::optional<Chart> gauge{};
  std::string script_title{};
  std::string script{};
  std::string basis{};  ///< what the answer rests on
  std::vector<std::string> warnings{};
};

class Document {
 public:
  virtual ~Document() = default;

  /// Comes first.
  virtual void summary(const Summary& summary) = 0;
  virtual void section(const std::string& title) = 0;
  virtual void heading(const std::string& title) = 0;
  virtual void paragraph(const std::string& text) = 0;
  virtual void items(const std::vector<std::string>& items) = 0;
  virtual void table(const Sheet& sheet) = 0;
  virtual void chart(const Chart& chart) = 0;

  /// The whole file, ending with the command that made it.
  virtual std::string finish(const std::string& command) = 0;
};

std::unique_ptr<Document> make_html_document();
std::unique_ptr<Document> make_markdown_document();

/// By the name's ending. Any other is a UsageError, so that a slip cannot overwrite a trace or a model.
std::unique_ptr<Document> document_for(const std::filesystem::path& path);

}  // namespace wm::cli::page
