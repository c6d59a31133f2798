// Finds the ranks that have a job of their own, such as a root that gathers, by what only they allocate.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/profile/profile.h"

namespace wm::fit {

using Runs = std::span<const profile::RunProfile* const>;
using Members = std::vector<const profile::RankProfile*>;

struct RankGroup {
  std::string name;
  double share = 1;
  std::vector<Members> members;  ///< by run; a run too small to have ordinary ranks has none
};

/// The ordinary ranks come first. `telling` lists the components that may set ranks apart, weightiest first.
std::vector<RankGroup> find_rank_groups(Runs runs, std::span<const std::uint32_t> telling);

}  // namespace wm::fit
