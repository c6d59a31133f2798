#pragma once

#include <span>

#include "model/analysis/tally.h"

namespace wm::cli {

/// A chart in plain characters of the mean rank and the highest one, over a run of `seconds`.
void print_timeline(std::span<const analysis::Extent> slices, double seconds);

}  // namespace wm::cli
