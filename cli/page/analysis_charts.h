// The data of the charts of one run. The scripts in assets/ draw them.
#pragma once

#include "cli/page/document.h"
#include "model/analysis/analysis.h"

namespace wm::cli::page {

Chart band_chart(const analysis::Analysis& analysis);
Chart layer_chart(const analysis::Analysis& analysis, const std::vector<analysis::Layer>& layers);
Chart flame_chart(const std::vector<analysis::Call>& calls);
Chart heat_chart(const analysis::Survey& survey, const analysis::Analysis& analysis);

}  // namespace wm::cli::page
