#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/page/assets.h"
#include "cli/page/document.h"
#include "model/base/printable.h"
#include "model/base/text.h"

namespace wm::cli::page {
namespace {

/// The policy keeps the page off the network, whatever a name in it says.
constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += is_markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

/// Inside a script element only '<' can end the text, and in JSON it occurs in strings alone.
std::string embedded(std::string_view json) {
  std::string safe;
  for (const char c : json) {
    if (c == '<') {
      safe += "\\u003c";
    } else {
      safe += c;
    }
  }
  return safe;
}

std::string_view class_of(Tone tone) {
  constexpr std::array kClasses{"plain", "muted", "good", "caution", "bad"};
  return kClasses.at(static_cast<std::size_t>(tone));
}

std::string_view class_of(Column::Type type) {
  constexpr std::array kClasses{"text", "code", "number", "number bar"};
  return kClasses.at(static_cast<std::size_t>(type));
}

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

std::string list_html(const std::vector<std::string>& items) {
  std::string html = "<ul>\n";
  for (const std::string& item : items) html += element("li", item);
  return html + "</ul>\n";
}

std::string cell_html(const Cell& cell, Column::Type type, double largest) {
  std::string html = fmt::format(R"(<td class="{} {}{}")", class_of(type), class_of(cell.tone),
                                 cell.marked ? " marked" : "");
  if (cell.value) html += fmt::format(R"( data-value="{}")", *cell.value);
  if (!cell.detail.empty()) html += fmt::format(R"( data-detail="{}")", escaped(cell.detail));
  if (type == Column::Type::bar && largest > 0)
    html += fmt::format(R"( style="--share:{:.3f}")", std::max(cell.value.value_or(0), 0.0) / largest);
  html += ">" + escaped(cell.text);
  if (!cell.note.empty()) html += " <small>" + escaped(cell.note) + "</small>";
  return html + "</td>";
}

std::string table_html(const Sheet& sheet) {
  std::string html =
      fmt::format(R"(<div class="sheet"><table class="{}"><thead><tr>)", sheet.is_map ? "map" : "sortable");
  for (const Column& column : sheet.columns)
    html +=
        fmt::format(R"(<th scope="col" class="{}">{}</th>)", class_of(column.type), escaped(column.title));
  html += "</tr></thead><tbody>\n";
  std::vector<double> largest(sheet.columns.size());
  for (const std::vector<Cell>& row : sheet.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) largest[i] = std::max(largest[i], row[i].value.value_or(0));
  }
  for (const std::vector<Cell>& row : sheet.rows) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) html += cell_html(row[i], sheet.columns[i].type, largest[i]);
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string chart_html(const Chart& chart) {
  std::string html = fmt::format(
      "<figure data-chart=\"{}\" aria-label=\"{}\"><script type=\"application/json\">{}</script></figure>\n",
      escaped(chart.kind), escaped(chart.description), embedded(chart.json));
  if (!chart.numbers.rows.empty())
    html += "<details><summary>The numbers</summary>\n" + table_html(chart.numbers) + "</details>\n";
  return html;
}

std::string script_html(const Summary& summary) {
  std::string lines;
  for (const std::string_view line : split(trim(summary.script), "\n")) lines += escaped(line) + "\n";
  return fmt::format("<div class=\"script\"><h2>{}</h2><pre>{}</pre></div>\n", escaped(summary.script_title),
                     lines);
}

class Html : public Document {
 public:
  void summary(const Summary& summary) override {
    title_ = escaped(summary.title);
    top_ = fmt::format("<header class=\"{}\">\n<p class=\"title\">{}</p>\n", class_of(summary.tone), title_);
    top_ += element("h1", summary.headline) + "<div class=\"answer\"><div class=\"reasons\">\n";
    for (const std::string& reason : summary.reasons) top_ += element("p", reason);
    if (summary.gauge) top_ += chart_html(*summary.gauge);
    top_ += "<dl class=\"facts\">\n";
    for (const Fact& fact : summary.facts) {
      top_ += fmt::format("<div><dt>{}</dt><dd>{} <small>{}</small></dd></div>\n", escaped(fact.label),
                          escaped(fact.value), escaped(fact.note));
    }
    top_ += "</dl></div>\n" + (summary.script.empty() ? "" : script_html(summary)) + "</div>\n";
    if (!summary.basis.empty()) top_ += "<p class=\"basis\">" + escaped(summary.basis) + "</p>\n";
    if (!summary.warnings.empty())
      top_ += "<div class=\"warnings\">" + list_html(summary.warnings) + "</div>\n";
    top_ += "</header>\n";
  }

  void section(const std::string& title) override {
    if (sections_++ > 0) body_ += "</section>\n";
    links_ += fmt::format("<a href=\"#section-{}\">{}</a>\n", sections_, escaped(title));
    body_ += fmt::format("<section id=\"section-{}\">\n{}", sections_, element("h2", title));
  }

  void heading(const std::string& title) override { body_ += element("h3", title); }
  void paragraph(const std::string& text) override { body_ += element("p", text); }
  void items(const std::vector<std::string>& items) override { body_ += list_html(items); }
  void table(const Sheet& sheet) override { body_ += table_html(sheet); }
  void chart(const Chart& chart) override { body_ += chart_html(chart); }

  std::string finish(const std::string& command) override {
    return fmt::format(
        "{}<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n{}<nav>\n{}</nav>\n<main>\n{}</section>\n"
        "</main>\n<footer>Made by wmpredict {} with <code>{}</code></footer>\n"
        "<script type=\"module\">\n{}</script>\n</body>\n</html>\n",
        kHead, title_, kStyleSheet, top_, links_, body_, WM_VERSION, escaped(command), kScript);
  }

 private:
  std::string title_;
  std::string top_;
  std::string links_;
  std::string body_;
  int sections_ = 0;
};

}  // namespace

std::unique_ptr<Document> make_html_document() { return std::make_unique<Html>(); }

}  // namespace wm::cli::page
