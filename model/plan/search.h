// Searches over layouts. A node's memory is taken to rise with its ranks and with the problem, and to fall
// and then rise with the number of nodes. Where a model is rougher than that, a search may miss a better
// layout, but whatever it returns as fitting has been judged itself.
#pragma once

#include "model/plan/layouts.h"

namespace wm::plan {

/// The node counts at which one filling fits.
struct NodeRange {
  Layout fewest;
  Layout most;
  std::optional<Layout> beyond;  ///< the first that does not fit, within 1%; none if the search ended first
};

/// Where searches over node counts end: at the system's limit, or at about four million cores.
std::int64_t last_node_count(const Layouts& layouts);

/// The first node count that fits, or else the one that comes closest.
const Layout& fewest_nodes(Layouts& layouts, Filling filling);
std::optional<NodeRange> node_range(Layouts& layouts, Filling filling);

/// The fewest nodes below `layout`'s that fit with fewer ranks on each.
std::optional<Layout> fewer_thinner_nodes(Layouts& layouts, const Layout& layout);

/// The fullest nodes that fit, or else the emptiest that may be asked for.
const Layout& fullest_for_cores(Layouts& layouts, std::int64_t cores, Filling full);
const Layout& fullest_on_nodes(Layouts& layouts, std::int64_t nodes, Filling full);

struct LargestProblem {
  std::string parameter;
  Layout layout;
  bool is_bounded = true;  ///< false if memory never ran out, however large the parameter

  double value() const { return layout.parameters().at(parameter); }
};

/// The largest value of `parameter` that fits, to three digits. None if even a tiny problem does not.
std::optional<LargestProblem> largest_problem(Layouts& layouts, std::int64_t ranks, Filling filling,
                                              const std::string& parameter);

}  // namespace wm::plan
