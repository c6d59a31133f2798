// Builds a model's rank classes, phases and components from the profiles of complete runs.
#pragma once

#include "model/fit/model.h"
#include "model/fit/rank_classes.h"

namespace wm::fit {

/// `model.runs` must describe `runs` already.
void fit_components(const profile::Profiles& profiles, Runs runs, Model& model);

}  // namespace wm::fit
