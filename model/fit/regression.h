// Fits one series of measurements by Bayesian averaging over laws.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/fit/estimate.h"
#include "model/fit/terms.h"

namespace wm::fit {

/// One value per run.
struct Series {
  std::vector<double> bytes;  ///< NaN where a run says nothing
  std::vector<double> noise;  ///< known standard errors; may be empty
  Staircase staircase{};      ///< if the values look like whole chunks

  bool operator<(const Series& other) const;
};

struct Regression {
  Estimate estimate;
  double log_evidence = 0;  ///< comparable between fits of the same series
};

/// Leaves the smallest runs out if they are more likely a regime of their own.
Regression regress(std::span<const Point> points, const Series& series,
                   std::span<const Candidate> candidates);

/// For a container that doubles when it is full: the terms that its capacity follows within a factor of two.
std::optional<Estimate> fit_doubling_capacity(std::span<const Point> points, const Series& series,
                                              std::span<const Candidate> candidates);

/// Finds the chunk that all of these values differ by, if there is one worth knowing.
Staircase find_staircase(std::vector<double> values);

/// The product of parameters that best explains a total.
Volume choose_volume(std::span<const Point> points, const Series& total);

}  // namespace wm::fit
