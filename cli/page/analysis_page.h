#pragma once

#include "cli/page/document.h"
#include "model/analysis/analysis.h"

namespace wm::cli::page {

void write_analysis_page(Document& page, const analysis::Survey& survey, const analysis::Analysis& analysis,
                         const analysis::Details& details, std::optional<double> node_memory);

}  // namespace wm::cli::page
