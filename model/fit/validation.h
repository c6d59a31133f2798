// Hides the largest runs and predicts them from the rest.
#pragma once

#include "model/fit/fit.h"
#include "model/fit/uncertain.h"

namespace wm::fit {

struct Check {
  MeasuredRun run;
  bool is_heap = false;  ///< or resident
  double measured = 0;
  Figure predicted;
  double baseline = 0;  ///< a + b/P through the same runs' peaks

  double error() const { return predicted.bytes / measured - 1; }
  double baseline_error() const { return baseline / measured - 1; }
  bool is_covered() const { return predicted.low <= measured && measured <= predicted.high; }
};

struct Validation {
  std::size_t trained_runs = 0;
  double trained_ranks = 0;  ///< the largest count that the model saw
  std::vector<Check> checks;
  /// Of absolute errors.
  double median_error = 0;
  double worst_error = 0;
  double baseline_median_error = 0;
  double coverage = 0;
};

/// Hides the runs at the `hidden` largest rank counts: by default two, or one if there are only four.
Validation validate(const profile::Profiles& profiles, std::optional<std::size_t> hidden = {});

}  // namespace wm::fit
