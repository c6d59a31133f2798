// Fits one series of measurements by Bayesian averaging over laws.
//
// Every set of up to three or four candidate terms is fitted by least squares on relative error, and sets
// that need a negative coefficient are dropped, which is non-negative least squares by enumeration. A law's
// weight is its terms' prior odds times its marginal likelihood, with the size of the scatter unknown:
//
//   weight = odds * prod p(coefficient) * det(X'X)^(-1/2) * Gamma(v/2) * (pi * v * s^2)^(-v/2)
//
// for v = runs - terms and s^2 = residual variance + floor^2, summed over a few floors. Byte counts are
// often exact, and a law that reproduces them all with runs to spare is taken as settled.
#pragma once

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

Regression regress(std::span<const Point> points, const Series& series,
                   std::span<const Candidate> candidates);

/// Finds the chunk that all of these values differ by, if there is one worth knowing.
Staircase find_staircase(std::vector<double> values);

/// The product of parameters that best explains a total.
Volume choose_volume(std::span<const Point> points, const Series& total);

}  // namespace wm::fit
