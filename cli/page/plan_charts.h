// The data of the report's charts. assets/plan_charts.js draws them.
#pragma once

#include "cli/page/document.h"
#include "model/plan/outlook.h"

namespace wm::cli::page {

Cell verdict_cell(predict::Verdict verdict);

/// The fullest node against its limit. None if either is not known.
std::optional<Chart> gauge_chart(const predict::Prediction& prediction);
Chart scaling_chart(const plan::Outlook& outlook);
Chart composition_chart(const plan::Outlook& outlook);
Chart transport_chart(const std::vector<predict::Prediction>& transports);

}  // namespace wm::cli::page
