#pragma once

#include "model/fit/model.h"
#include "model/fit/rank_classes.h"

namespace wm::fit {

using profile::kMinRankCounts;
inline constexpr std::size_t kMaxVariedParameters = 6;

/// Fits all runs. Throws an Error, which says what to add, if they have too few rank counts.
Model fit_model(const profile::Profiles& profiles);

/// The same for some of them, in order of rank count.
Model fit_model(const profile::Profiles& profiles, Runs runs);

MeasuredRun measured(const profile::RunProfile& run);

}  // namespace wm::fit
