// Laws for a program's own scopes, types and phases. They are another view of the bytes that the components
// hold, so they are never added to a prediction.
#pragma once

#include <functional>

#include "model/fit/model.h"
#include "model/fit/rank_classes.h"
#include "model/fit/regression.h"

namespace wm::fit {

inline constexpr std::size_t kMaxFittedLabels = 200;

using Regress = std::function<Estimate(const Series&)>;

/// Fits the peak of each in the rank that has the most. Past the limit, the largest are kept. What MPI
/// allocated is left out, since a target's MPI would allocate something else.
std::vector<Label> fit_labels(Runs runs, const Regress& regress);

/// One measure of one label in some job.
struct LabelFigure {
  std::string measure;
  std::string law;
  Figure figure;
  bool exact = false;
};

struct ProjectedLabel {
  std::string name;
  std::string kind;
  std::vector<LabelFigure> figures;  ///< those that ever held anything
};

std::vector<ProjectedLabel> labels_at(const Model& model, const Point& point);

}  // namespace wm::fit
