// Reasons to doubt a model or a prediction, in words, each with the run that would settle it.
#pragma once

#include <optional>

#include "model/fit/model.h"

namespace wm::fit {

/// "16 ranks, atoms=864000, 4 threads"
std::string describe(const Point& point);

struct Outlier {
  std::size_t run = 0;
  std::string warning;
};

/// One run that a law through all the others misses by far. The smallest and largest runs are never taken
/// for outliers: a break at the end is the very thing to predict.
std::optional<Outlier> find_outlier(const std::vector<MeasuredRun>& runs);

/// Too few runs, and a change of regime.
std::vector<std::string> diagnose(const Model& model);

/// `shortfall` is what the run reached, over what the model predicts for it.
std::string describe_lower_bound(const MeasuredRun& run, double shortfall);

/// What holds for this target only: variables that the runs do not tell apart, and a problem cut too fine.
std::vector<std::string> diagnose(const Model& model, const Point& target);

/// Pairs of variables that move together in all runs. With a target, only those that it moves apart.
std::vector<std::string> describe_confounding(const Model& model, const Point* target);

}  // namespace wm::fit
