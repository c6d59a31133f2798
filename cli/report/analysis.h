#pragma once

#include "model/communication/observation.h"
#include "model/profile/analysis.h"

namespace wm::cli {

void print_analysis(const trace::Run& run, const profile::Analysis& analysis, bool at_peak);
void print_analysis_json(const trace::Run& run, const profile::Analysis& analysis,
                         const std::optional<communication::Observation>& communication);

}  // namespace wm::cli
