// What the title of a column, a parameter or a metric says about it.
#pragma once

#include <string>
#include <string_view>

namespace wm::importers {

enum class Role {
  ranks,
  cores,
  nodes,
  ranks_per_node,
  threads,
  state,
  job_name,
  program,
  breakdown,     ///< names a component or a rank, so a row is not a whole run
  resident,      ///< a rank's memory
  heap,          ///< a rank's heap
  total,         ///< of the components, or perhaps of all ranks
  other_size,    ///< a mean, a request, a node's memory, a file
  problem_size,  ///< atoms, cells
  bookkeeping,   ///< times, dates, ids
  unknown,
};

struct Title {
  explicit Title(std::string_view written);

  /// Whatever the case and the punctuation, and with or without the unit.
  bool is_called(std::string_view name) const;
  bool says_peak() const;
  bool says_memory() const;

  std::string text;  ///< as written
  std::string key;   ///< "Halo buffers (MiB)" gives "halo_buffers"
  std::string unit;  ///< and "mib"
  Role role = Role::unknown;
};

}  // namespace wm::importers
