#include "cli/page/document.h"

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::cli::page {

Cell name_cell(std::string name) {
  const std::size_t open = name.rfind(" (");
  const std::size_t close = name.find(')', open);
  if (close == std::string::npos) return {name};
  const std::string place = name.substr(open + 2, close - open - 2);
  if (!contains(place, ".so")) return {name};
  return {.text = name.erase(open, close + 1 - open), .note = place};
}

Cell size_cell(double bytes) { return {format_bytes(bytes), bytes}; }
Cell count_cell(double count) { return {format_count(count), count}; }

std::unique_ptr<Document> document_for(const std::filesystem::path& path) {
  const std::string ending = to_lower(path.extension().string());
  if (ending == ".html" || ending == ".htm") return make_html_document();
  if (ending == ".md" || ending == ".markdown") return make_markdown_document();
  throw UsageError("{} is not a name for a page. End it with .html, or with .md for Markdown.",
                   path.string());
}

}  // namespace wm::cli::page
