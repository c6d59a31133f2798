#pragma once

#include "model/analysis/analysis.h"
#include "model/communication/observation.h"

namespace wm::cli {

analysis::Tally tally_with_progress(const analysis::Survey& survey);

/// With `node_memory`, growth is also given as the time until a node is full.
void print_analysis(const trace::Run& run, const analysis::Analysis& analysis,
                    std::optional<double> node_memory);
void print_analysis_json(const trace::Run& run, const analysis::Analysis& analysis,
                         std::optional<double> node_memory,
                         const std::optional<communication::Observation>& communication);

}  // namespace wm::cli
