#include "cli/report/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "cli/report/figures.h"
#include "cli/report/labels.h"
#include "cli/report/shares.h"
#include "cli/report/terminal.h"
#include "model/base/lists.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/fit/diagnosis.h"

namespace wm::cli {
namespace {

using Align = Table::Align;

constexpr std::size_t kShownComponents = 10;
constexpr std::size_t kShownRuns = 16;

void print_runs(const fit::Model& model) {
  std::vector<Table::Column> columns{{"run"}};
  if (model.has_heap()) columns.insert(columns.end(), {{"heap", Align::right}, {"model", Align::right}});
  if (model.has_resident())
    columns.insert(columns.end(), {{"resident", Align::right}, {"model", Align::right}});
  std::vector<fit::MeasuredRun> runs = model.runs;
  runs.insert(runs.end(), model.anchors.begin(), model.anchors.end());
  Table table(columns);
  for (const fit::MeasuredRun& run : last_of(runs, kShownRuns)) {
    const fit::Footprint fitted = fit::footprint_at(model, run.point, {.with_intervals = false});
    std::vector<std::string> row{fit::describe(run.point)};
    const auto add = [&](double measured, double predicted) {
      row.push_back(measured > 0 ? format_bytes(measured) : "");
      row.push_back(measured > 0 ? signed_percent(predicted / measured - 1) : "");
    };
    if (model.has_heap()) add(run.heap, fitted.heap.value());
    if (model.has_resident()) add(run.resident, fitted.resident.value());
    table.add(row);
  }
  print_heading(runs.size() > kShownRuns ? "Peaks of the largest runs, and how far the model is off"
                                         : "Peaks, and how far the model is off");
  table.print();
}

std::string fit_quality(const fit::Share& share) {
  return share.exact ? "exact" : fmt::format("within {:.0f}%", std::ceil(100 * share.misfit));
}

/// Fastest first, and without those that are shown already.
std::vector<fit::Share> growing_in_any_phase(const fit::Model& model, const fit::Footprint& footprint,
                                             std::span<const fit::Share> shown) {
  std::set<std::string> named;
  for (const fit::Share& share : shown) named.insert(share.name);
  std::vector<fit::Share> growing;
  for (const fit::Scenario& scenario : footprint.scenarios) {
    for (const fit::Share& share : fit::shares_of(model, scenario, model.runs.back().point, true)) {
      if (share.growth > share.bytes / 4 && named.insert(share.name).second) growing.push_back(share);
    }
  }
  std::ranges::stable_sort(growing, std::greater(), [](const fit::Share& share) {
    return std::pair(std::round(2 * share.growth / std::max(share.bytes, 1.0)), share.growth);
  });
  return growing;
}

}  // namespace

void print_model(const fit::Model& model) {
  const fit::Point& largest = model.runs.back().point;
  std::size_t phases = 0;
  for (const fit::RankClass& rank_class : model.classes) phases += rank_class.phases.size();
  print_paragraph(
      fmt::format("Fitted {} from {} at {} to {}: {} in {} of {}.", model.program,
                  counted(static_cast<double>(model.runs.size()), "run"),
                  format_count(model.runs.front().point.ranks), counted(largest.ranks, "rank"),
                  counted(static_cast<double>(model.components.size()), "law"),
                  counted(static_cast<double>(phases), "phase"),
                  model.classes.size() == 1 ? "one kind of rank"
                                            : fmt::format("{} kinds of rank", model.classes.size())),
      Style::bold);
  print_runs(model);
  if (model.communication) print_heading("Peers: " + model.communication->describe_peers());

  const fit::Footprint footprint = fit::footprint_at(model, largest, {.with_intervals = false});
  const std::vector<fit::Share> shares = fit::shares_of(model, footprint.scenarios.front(), largest, true);
  print_heading(
      fmt::format("Main components at {}, with their laws (P = ranks)", counted(largest.ranks, "rank")));
  const std::span<const fit::Share> shown = first_of(shares, kShownComponents);
  print_shares(shown, fit_quality);

  const std::vector<fit::Share> growing = growing_in_any_phase(model, footprint, shown);
  if (!growing.empty()) {
    print_heading("Small now, but growing");
    print_shares(first_of(growing, kShownComponents / 2), fit_quality);
  }
  print_label_laws(model, largest);
  if (model.backtest) {
    fmt::print("\n");
    print_paragraph(fmt::format("Check: without the runs at {}, the model predicts them within {:.1f}%.",
                                counted(model.backtest->ranks, "rank"),
                                100 * std::abs(model.backtest->error)));
  }
}

}  // namespace wm::cli
