// Decides what each column of a sheet is used for.
#pragma once

#include "model/importers/sheet.h"

namespace wm::importers {

/// Places in Sheet::titles.
struct Columns {
  using Place = std::optional<std::size_t>;

  std::size_t ranks = 0;
  bool counts_cores = false;  ///< `ranks` has to be divided by the threads
  Place nodes, ranks_per_node, threads, state, job_name, program;
  Place resident, heap;  ///< with neither, the peak is the sum of the components
  std::vector<std::size_t> components;
  std::vector<std::size_t> parameters;
  std::vector<std::size_t> others;  ///< parameters, if the peak turns out to depend on them
};

/// Columns that cannot be of use are added to what `result` has skipped.
Columns choose_columns(const Sheet& sheet, const Options& options, Import& result);

}  // namespace wm::importers
