#include <fmt/core.h>
#include <unistd.h>

#include <span>

#include "cli/report/figures.h"
#include "cli/report/terminal.h"
#include "cli/report/watch.h"
#include "model/base/lists.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::cli {
namespace {

using watch::Gauge;
using watch::View;
using Align = Table::Align;

/// All of it fits a terminal of 24 lines, but for warnings.
constexpr std::size_t kShownRows = 4;

std::string rate_text(double bytes_per_second) {
  return bytes_per_second >= 1 ? "+" + format_bytes(bytes_per_second) + "/s" : "steady";
}

std::string job_in_words(const View& view) {
  return fmt::format("{} on {}", counted(view.world_size, "rank"),
                     counted(static_cast<double>(view.node_count), "node"));
}

void print_gauges(const std::vector<Gauge>& gauges) {
  if (gauges.empty()) return;
  const bool of_ranks = gauges.front().rank.has_value();
  const bool has_limit = gauges.front().limit.has_value();
  std::vector<Table::Column> columns{{of_ranks ? "rank" : "node"}};
  for (const char* title : {of_ranks ? "resident" : "physical", "peak", "rate"})
    columns.push_back({title, Align::right});
  for (const char* title : {has_limit ? "headroom" : "heap", has_limit ? "full in" : "heap peak"})
    columns.push_back({title, Align::right});
  Table table(columns);
  for (const Gauge& gauge : first_of(gauges, kShownRows)) {
    const auto left = gauge.seconds_to_limit();
    table.add({gauge.rank ? fmt::format("{} on {}", *gauge.rank, gauge.host) : gauge.host,
               size_text(gauge.bytes), size_text(gauge.peak_bytes), rate_text(gauge.bytes_per_second),
               has_limit ? format_bytes(gauge.headroom().value_or(0)) : size_text(gauge.heap_bytes),
               !has_limit ? size_text(gauge.peak_heap_bytes)
               : left     ? duration_text(*left)
                          : "-"});
  }
  fmt::print("\n");
  table.print();
}

void print_growth(const std::vector<watch::Growth>& growing) {
  if (growing.empty()) return;
  Table table({{fmt::format("growing in rank {}", growing.front().rank)},
               {"size", Align::right},
               {"rate", Align::right}});
  for (const watch::Growth& growth : first_of(growing, kShownRows))
    table.add({growth.name, size_text(growth.bytes), rate_text(growth.bytes_per_second)});
  fmt::print("\n");
  table.print();
}

void print_costs(const watch::Costs& costs) {
  std::string text = fmt::format(
      "Watcher: peak {} of {}, paused {}, dropped {}", format_bytes(static_cast<double>(costs.peak_bytes)),
      format_bytes(static_cast<double>(costs.budget_bytes)), duration_text(costs.paused_seconds),
      counted(static_cast<double>(costs.dropped_samples), "sample"));
  if (costs.coarsened_samples > 0) {
    text += fmt::format(", coarsened {} to steps of {}, so nodes' peaks may err high",
                        format_count(static_cast<double>(costs.coarsened_samples)),
                        duration_text(costs.coarsest_seconds));
  }
  fmt::print("\n");
  print_paragraph(text + ".", Style::dim);
  if (costs.dropped_files > 0)
    print_paragraph(
        "The job has more processes than the budget can follow, so some are left out. Raise --budget.",
        Style::caution);
  if (costs.dropped_growth)
    print_paragraph("The growing components could not be read within the budget. Raise --budget.",
                    Style::caution);
}

class TextOutput : public WatchOutput {
 public:
  void status(const View& view) override {
    fmt::print("{}", redraws_ ? "\x1b[H\x1b[J" : "\n");
    if (view.node_count == 0) {
      print_paragraph("Waiting for the job's first process.", Style::bold);
    } else {
      print_paragraph(fmt::format("At {}: {}, {} running", duration_text(view.seconds), job_in_words(view),
                                  format_count(view.running_ranks)),
                      Style::bold);
    }
    if (const auto& gauge = view.soonest ? view.soonest : view.fullest)
      print_paragraph(gauge_in_words(*gauge));
    if (redraws_ && !last_warning_.empty()) print_paragraph(last_warning_, Style::bad);
    if (!view.stalled_ranks.empty()) {
      print_paragraph(fmt::format("No recent word from rank {}{}.{}", view.stalled_ranks.front(),
                                  view.stalled_ranks.size() > 1 ? " and others" : "",
                                  view.costs.is_pausing ? " The rest are paused." : ""),
                      Style::caution);
    }
    print_gauges(view.nodes);
    print_gauges(view.ranks);
    print_growth(view.growing);
    print_costs(view.costs);
  }

  void warning(const View& view, const Gauge& gauge) override {
    last_warning_ = fmt::format("Warned at {}: {}", duration_text(view.seconds), gauge_in_words(gauge));
  }

  void command_ended(int /*status*/) override {}

  void end(const View& view, const std::string& why) override {
    print_heading(fmt::format("{} {}: {}", why == "ended" ? "The run ended after" : "Stopped watching at",
                              duration_text(view.seconds), job_in_words(view)));
    Table table(
        {{"Peak per rank"}, {"max", Align::right}, {"mean", Align::right}, {"min", Align::right}, {"worst"}});
    for (const auto& [name, peaks] : {std::pair("heap", view.heap), {"resident", view.resident}}) {
      table.add({name, size_text(peaks.max_bytes), size_text(peaks.mean_bytes()), size_text(peaks.min_bytes),
                 fmt::format("rank {}", peaks.max_rank)});
    }
    if (view.heap.ranks > 0) table.print();
    if (!view.nodes.empty()) {
      const Gauge node = std::ranges::max(view.nodes, {}, &Gauge::peak_bytes);
      print_paragraph(
          fmt::format("The fullest node seen was {}, with {}.", node.host, size_text(node.peak_bytes)));
    }
    print_costs(view.costs);
  }

 private:
  bool redraws_ = isatty(STDOUT_FILENO) != 0;
  std::string last_warning_;
};

}  // namespace

std::string gauge_in_words(const Gauge& gauge) {
  const auto left = gauge.seconds_to_limit();
  return fmt::format(
      "{} holds {}, {:.0f}% of its limit of {}.{}",
      gauge.rank ? fmt::format("Rank {}", *gauge.rank) : "Node " + gauge.host, size_text(gauge.bytes),
      100 * gauge.share(), format_bytes(gauge.limit.value_or(0)),
      left ? fmt::format(" At {} it is full in {}.", rate_text(gauge.bytes_per_second), duration_text(*left))
           : "");
}

std::unique_ptr<WatchOutput> make_watch_text() { return std::make_unique<TextOutput>(); }

}  // namespace wm::cli
