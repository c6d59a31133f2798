// One run's memory by scope, object type and phase.
#pragma once

#include "model/analysis/tally.h"
#include "model/profile/labels.h"

namespace wm::analysis {

struct LabelRow {
  profile::LabelName name;
  profile::Measures live{};  ///< in one rank at one moment; nothing for a phase
  profile::Measures peak{};  ///< each the highest of any of the ranks
  std::uint32_t peak_rank = 0;
  std::uint64_t first_us = 0;
};

using LabelTallies = std::map<std::uint32_t, LabelTally>;

LabelTallies tally_labels(std::uint32_t rank, const trace::RankHistory& history);

/// Scopes as a tree, then types, both with the largest first, then phases as they came.
std::vector<LabelRow> label_rows(const trace::Definitions& definitions, const LabelTallies& tallies,
                                 const std::vector<std::int64_t>& live_by_site);

/// The name of the innermost typed stretch around a label; empty if there is none.
std::string type_of(const std::vector<trace::Label>& labels, std::uint32_t label);

}  // namespace wm::analysis
