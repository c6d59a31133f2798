// Weighs every law that could be behind one series of measurements.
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

#include "model/fit/regression.h"

namespace wm::fit {

Regression search_laws(std::span<const Point> points, const Series& series,
                       std::span<const Candidate> candidates);

}  // namespace wm::fit
