// What the runs say about one quantity: the laws that could be behind it, each with its probability.
#pragma once

#include <vector>

#include "model/fit/law.h"

namespace wm::fit {

struct Alternative {
  double weight = 1;
  Law law;
};

/// Memory that comes in chunks. The laws then describe what is needed, and this what is allocated.
struct Staircase {
  double step = 0;  ///< 0 if there is none
  double floor = 0;

  /// Expected bytes: whole chunks where the need is known to within one, and half a chunk extra where not.
  double allocated(double needed) const;
};

struct Estimate {
  std::vector<Alternative> alternatives;  ///< likeliest first; the weights add up to 1
  Staircase staircase;
  bool exact = false;  ///< the laws reproduce every run to the byte

  /// The alternative whose prediction is the weighted median. An unlikely steep law cannot move it.
  const Law& median_law(const Point& point) const;
  double at(const Point& point) const { return staircase.allocated(median_law(point).at(point)); }
};

}  // namespace wm::fit
