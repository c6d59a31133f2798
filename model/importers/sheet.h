// Finds the table in a text: its separator, its header and its rows.
#pragma once

#include <optional>

#include "model/importers/import.h"
#include "model/importers/title.h"

namespace wm::importers {

using Cells = std::vector<std::string>;

struct Row {
  std::size_t line = 0;
  Cells cells;
};

struct Sheet {
  char separator = ',';
  std::vector<Title> titles;
  std::vector<Row> rows;  ///< each with a cell for every title
};

/// Quotes as in RFC 4180. Cells are trimmed, and rows with nothing in them are dropped.
std::vector<Row> split_rows(std::string_view text, char separator);

/// The header is the row that best names ranks and memory. What is above it is ignored.
std::optional<Sheet> find_sheet(std::string_view text, const Options& options, const std::string& name);

}  // namespace wm::importers
