#include "model/profile/table.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::profile {
namespace {

using Cells = std::vector<std::string>;

struct Row {
  std::size_t line;
  Cells cells;
};

/// Quotes as in RFC 4180. Rows with nothing in them, and comments, are dropped.
std::vector<Row> split_rows(std::string_view text, char separator) {
  std::vector<Row> rows;
  Row row{1, Cells(1)};
  std::size_t line = 1;
  bool quoted = false;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : '\n';
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    const bool ends_line = c == '\n' || (c == '\r' && next != '\n');
    line += ends_line ? 1 : 0;
    if (c == '"' && quoted && next == '"') {
      row.cells.back() += text[at++];
    } else if (c == '"' && (quoted || trim(row.cells.back()).empty())) {
      quoted = !quoted;
    } else if (ends_line && (!quoted || at == text.size())) {
      for (std::string& cell : row.cells) cell = std::string(trim(cell));
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
      if (!row.cells.empty() && !row.cells.front().starts_with('#')) rows.push_back(row);
      row = {line, Cells(1)};
    } else if (c == separator && !quoted) {
      if (separator != ' ' || !row.cells.back().empty()) row.cells.emplace_back();
    } else {
      row.cells.back() += c;
    }
  }
  return rows;
}

/// "Peak (MiB)" gives "peak_mib".
std::string column_key(std::string_view title) {
  std::string key;
  for (const char c : to_lower(title)) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      key += c;
    } else if (!key.empty() && key.back() != '_') {
      key += '_';
    }
  }
  return key.erase(key.find_last_not_of('_') + 1);
}

bool is_header(const Row& row) {
  return row.cells.size() > 1 &&
         std::ranges::any_of(row.cells, [](const std::string& cell) { return column_key(cell) == "ranks"; });
}

class TableParser {
 public:
  TableParser(std::string_view text, const std::string& name) : name_(name) {
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      rows_ = split_rows(text, separator);
      const auto header = std::ranges::find_if(rows_, [&](const Row& row) {
        return is_header(row) &&
               (separator != ' ' || std::ranges::any_of(row.cells, [](const std::string& cell) {
                  return column_key(cell).starts_with("peak");
                }));
      });
      if (header == rows_.end()) continue;
      for (const std::string& title : header->cells) keys_.push_back(column_key(title));
      rows_.erase(rows_.begin(), header + 1);
      std::erase_if(rows_, is_header);  // Repeated, where tables were joined.
      return;
    }
    throw Error(
        "{} is neither a wmpredict trace nor a table of peaks. A table is UTF-8 text with the header "
        "ranks,peak_mib.",
        name);
  }

  std::vector<RunProfile> parse(std::vector<std::string>& notes) const {
    if (rows_.empty()) throw Error("{} has no rows under its header. Add one row for each run.", name_);
    std::vector<RunProfile> runs(rows_.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      runs[i].source = fmt::format("{}:{}", name_, rows_[i].line);
      if (rows_[i].cells.size() > keys_.size()) {
        throw Error("{} has more cells than the header. If numbers have commas in them, remove those.",
                    runs[i].source);
      }
    }
    const std::size_t peak = peak_column();
    for (std::size_t column = 0; column < keys_.size(); ++column) {
      const std::string& key = keys_[column];
      if (!key.empty() && std::ranges::count(keys_, key) > 1)
        throw Error("{} has two columns named {}. Remove one.", name_, key);
      const bool is_count = key == "ranks" || key == "ranks_per_node" || key == "threads";
      if (column != peak && !is_count && !is_variable(column)) {
        if (!key.empty())
          notes.push_back(fmt::format(
              "{}: column {} is not a variable with positive numbers, and is ignored.", name_, key));
        continue;
      }
      for (std::size_t i = 0; i < runs.size(); ++i) {
        if (column == peak) {
          runs[i].peak_resident = bytes_in(rows_[i], column);
        } else if (is_count) {
          count_of(runs[i], key) = count_in(rows_[i], column);
        } else {
          runs[i].parameters[key] = *number_in(rows_[i], column);
        }
      }
    }
    return runs;
  }

 private:
  static double& count_of(RunProfile& run, const std::string& key) {
    if (key == "ranks") return run.ranks;
    return key == "threads" ? run.threads : run.ranks_per_node;
  }

  static std::string cell(const Row& row, std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : "";
  }

  std::size_t peak_column() const {
    const auto is_peak = [](const std::string& key) { return key == "peak" || key.starts_with("peak_"); };
    if (std::ranges::count_if(keys_, is_peak) != 1) {
      throw Error(
          "{} needs exactly one column of peak memory per rank. Name it peak_mib, peak_gib or the like.",
          name_);
    }
    return std::ranges::find_if(keys_, is_peak) - keys_.begin();
  }

  /// A comma is a decimal point, unless it could as well separate thousands.
  std::string with_decimal_point(const Row& row, std::size_t column) const {
    std::string text = cell(row, column);
    const std::size_t comma = text.find(',');
    if (comma == std::string::npos) return text;
    const std::size_t decimals =
        std::min(text.find_first_not_of("0123456789", comma + 1), text.size()) - comma - 1;
    if (decimals == 3 && comma <= 3 && !text.starts_with('0')) {
      throw Error(
          "{}:{}: the comma in '{}' may mark thousands or decimals. Write it without, or with a decimal "
          "point.",
          name_, row.line, text);
    }
    text[comma] = '.';
    return text;
  }

  std::optional<double> number_in(const Row& row, std::size_t column) const {
    const auto number = parse_number(with_decimal_point(row, column));
    return number && *number > 1e-30 && *number < 1e30 ? number : std::nullopt;
  }

  bool is_variable(std::size_t column) const {
    if (!is_identifier(keys_[column])) return false;
    const auto has_number = [&](const Row& row) { return number_in(row, column).has_value(); };
    const auto gap = std::ranges::find_if_not(rows_, has_number);
    if (gap != rows_.end() &&
        2 * static_cast<std::size_t>(std::ranges::count_if(rows_, has_number)) > rows_.size()) {
      refuse(*gap, column, "a positive number");
    }
    return gap == rows_.end();
  }

  double count_in(const Row& row, std::size_t column) const {
    const auto number = number_in(row, column);
    const std::string text = cell(row, column);
    const bool may_be_thousands = text.size() > 4 && text[text.size() - 4] == '.';
    if (!number || *number != std::floor(*number) || *number > 1e9 || may_be_thousands)
      refuse(row, column, "a whole number from 1 up");
    return *number;
  }

  double bytes_in(const Row& row, std::size_t column) const {
    const std::string text = with_decimal_point(row, column);
    const std::string unit = keys_[column].substr(keys_[column].rfind('_') + 1);
    const auto bytes = parse_size(parse_number(text) ? text + " " + unit : text);
    if (parse_number(text) && !parse_size("1 " + unit)) {
      throw Error("{}: column {} has no unit. Name it peak_mib, peak_gib or the like.", name_, keys_[column]);
    }
    if (!bytes || *bytes < 1 || *bytes > 1e18) refuse(row, column, "a positive size");
    return *bytes;
  }

  [[noreturn]] void refuse(const Row& row, std::size_t column, const char* expected) const {
    throw Error("{}:{}: {} is '{}', but must be {}. Mend or remove the row.", name_, row.line, keys_[column],
                cell(row, column).substr(0, 40), expected);
  }

  const std::string& name_;
  Cells keys_;
  std::vector<Row> rows_;
};

}  // namespace

std::vector<RunProfile> parse_table(std::string_view text, const std::string& name,
                                    std::vector<std::string>& notes) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  return TableParser(text, name).parse(notes);
}

}  // namespace wm::profile
