// Carries one component from the runs to a target, with everything that makes that uncertain: the choice of
// law, its coefficients, the distance from the runs, and variables that the runs never varied.
#pragma once

#include "model/fit/model.h"
#include "model/fit/uncertain.h"

namespace wm::fit {

/// How many doublings, in ranks and in load per rank, lie between the runs and a point.
double distance_from_runs(const Model& model, const Point& point);

class Projection {
 public:
  /// `target` must have its peers.
  Projection(const Model& model, const Point& target, bool with_draws);

  /// Requested bytes, or resident ones outside the heap and mappings.
  Uncertain bytes_of(std::size_t component) const;

  /// The law behind the central value, with any staircase folded in.
  Law law_of(std::size_t component) const;

 private:
  /// What to multiply a term by for variables that were the same in all runs.
  double assumed_factor(const Component& component, const Term& term) const;
  Law adjusted(const Component& component, Law law) const;

  const Model& model_;
  Point target_;
  bool with_draws_;
  double drift_ = 0;
  double onset_ = 0;         ///< from 0 within the traces to 1 at the nearest anchor
  double size_ratio_ = 1;    ///< target / runs, over the parameters that were not varied
  double thread_ratio_ = 1;  ///< the same for threads
};

}  // namespace wm::fit
