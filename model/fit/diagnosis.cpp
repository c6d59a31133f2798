#include "model/fit/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/fit/fit.h"
#include "model/fit/footprint.h"
#include "model/fit/regression.h"

namespace wm::fit {
namespace {

constexpr std::size_t kComfortableRankCounts = 5;
constexpr double kRegimeError = 0.15;
constexpr double kPoorFit = 0.2;
constexpr double kOutlierError = 0.15;
constexpr double kOutlierContrast = 4;
constexpr std::size_t kMinRunsForOutlier = 6;
constexpr std::size_t kMaxOutlierSuspects = 8;

double total_of(const MeasuredRun& run) { return run.heap > 0 ? run.heap : run.resident; }

double misfit_at(const Model& model, const MeasuredRun& run) {
  const Footprint fitted = footprint_at(model, run.point, {.with_intervals = false});
  return std::abs((run.heap > 0 ? fitted.heap : fitted.resident).value() / std::max(total_of(run), 1.0) - 1);
}

Point with_ranks(Point point, double ranks) {
  point.ranks = ranks;
  return point;
}

struct NamedVariable {
  std::string name;
  std::function<double(const Point&)> of;
};

std::vector<NamedVariable> variables_of(const Model& model) {
  std::vector<NamedVariable> variables{{"the rank count", [](const Point& at) { return at.ranks; }},
                                       {"the number of threads", [](const Point& at) { return at.threads; }}};
  for (const auto& parameter : model.runs.back().point.parameters) {
    variables.push_back(
        {parameter.first, [name = parameter.first](const Point& at) { return at.parameters.at(name); }});
  }
  return variables;
}

/// Whether y follows a power of x in all runs, and the target, if there is one, leaves that line.
bool is_confounded(const Model& model, const NamedVariable& x, const NamedVariable& y, const Point* target) {
  const Line line(
      model.runs, [&](const MeasuredRun& run) { return std::log(x.of(run.point)); },
      [&](const MeasuredRun& run) { return std::log(y.of(run.point)); });
  const bool is_tight = line.xx > 1e-9 && line.yy > 1e-9 && line.xy * line.xy > 0.99 * line.xx * line.yy;
  return is_tight &&
         (target == nullptr || std::abs(std::log(y.of(*target)) - line.at(std::log(x.of(*target)))) >= 0.2);
}

bool grows_with_ranks(const Component& component, const Point& target) {
  return std::ranges::any_of(component.estimate.median_law(target).summands, [](const Summand& summand) {
    return summand.term.rank_exponent() >= 1 || summand.term.uses(Variable::ranks_per_node) ||
           summand.term.uses(Variable::other_local_ranks);
  });
}

}  // namespace

std::string describe(const Point& point) {
  std::string text = counted(point.ranks, "rank");
  for (const auto& [name, value] : point.parameters) text += fmt::format(", {}={:.10g}", name, value);
  return point.threads > 1 ? text + ", " + counted(point.threads, "thread") : text;
}

std::optional<Outlier> find_outlier(const std::vector<MeasuredRun>& runs) {
  if (runs.size() < kMinRunsForOutlier) return std::nullopt;
  std::vector<Point> points;
  Series totals;
  std::map<double, int> counts;
  for (const MeasuredRun& run : runs) {
    ++counts[run.point.ranks];
    points.push_back(run.point);
    totals.bytes.push_back(std::max(total_of(run), 1.0));
  }
  const std::vector<Candidate> terms = candidate_terms(points, choose_volume(points, totals), Habit::table);
  const auto misses = [&](const Series& series) {
    const Estimate estimate = regress(points, series, terms).estimate;
    std::vector<std::pair<double, std::size_t>> errors;
    errors.reserve(runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i)
      errors.emplace_back(std::abs(std::log(totals.bytes[i] / std::max(estimate.at(points[i]), 1.0))), i);
    std::ranges::sort(errors, std::greater());
    return errors;
  };
  auto suspects = misses(totals);
  if (suspects.front().first < kOutlierError / 2) return std::nullopt;
  suspects.resize(std::min(suspects.size(), kMaxOutlierSuspects));
  for (const auto& suspect : suspects) {
    const std::size_t run = suspect.second;
    const auto alike = std::ranges::count(points, points[run]);
    if (alike < 3 && (points[run].ranks == points.front().ranks || points[run].ranks == points.back().ranks))
      continue;
    if (counts.size() == kMinRankCounts && counts[points[run].ranks] == 1) continue;
    Series others = totals;
    others.bytes[run] = NAN;
    const auto errors = misses(others);
    if (errors[0].second != run ||
        errors[0].first < std::max(kOutlierError, kOutlierContrast * errors[1].first))
      continue;
    return Outlier{
        run,
        fmt::format("{} is an outlier: it is {:.0f}% off a law that fits all other runs, and was left out. "
                    "Run it again ({}) to see whether it is real.",
                    runs[run].source, 100 * std::expm1(errors[0].first), describe(points[run]))};
  }
  return std::nullopt;
}

std::vector<std::string> diagnose(const Model& model) {
  std::set<double> counts;
  for (const MeasuredRun& run : model.runs) counts.insert(run.point.ranks);
  const Point& largest = model.runs.back().point;
  const std::string next = describe(with_ranks(largest, 2 * largest.ranks));

  std::vector<std::string> warnings;
  if (counts.size() < kComfortableRankCounts) {
    warnings.push_back(
        fmt::format("Only {} rank counts were run, too few to tell similar laws apart. Add a run at {}.",
                    counts.size(), next));
  }
  if (model.backtest && std::abs(model.backtest->error) > kRegimeError) {
    warnings.push_back(
        fmt::format("A change of regime is likely: the smaller runs predict the one at {} {:.0f}% too {}. "
                    "A run at {} would show the new trend.",
                    counted(model.backtest->ranks, "rank"), 100 * std::abs(model.backtest->error),
                    model.backtest->error > 0 ? "high" : "low", next));
  }
  std::vector<double> misfits(model.runs.size());
  std::ranges::transform(model.runs, misfits.begin(),
                         [&](const MeasuredRun& run) { return misfit_at(model, run); });
  if (const auto worst = std::ranges::max_element(misfits); *worst > kPoorFit) {
    const MeasuredRun& run = model.runs[worst - misfits.begin()];
    warnings.push_back(fmt::format(
        "No law fits these runs well: the model is {:.0f}% off {}. If they differ in more than their "
        "recorded variables, record that with --param. If not, repeat the run at {}.",
        100 * *worst, run.source, describe(run.point)));
  }
  return warnings;
}

std::string describe_lower_bound(const MeasuredRun& run, double shortfall) {
  return fmt::format(
      "{} is unfinished, so it counts as a lower bound and not as a point.{} Run it to its end ({}).",
      run.source,
      shortfall > 1.05
          ? fmt::format(" It had already reached {:.1f} times what the other runs predict, so the "
                        "intervals are wider and the prediction may be too low.",
                        shortfall)
          : "",
      describe(run.point));
}

std::vector<std::string> describe_confounding(const Model& model, const Point* target) {
  const std::vector<NamedVariable> variables = variables_of(model);
  std::vector<std::string> warnings;
  for (std::size_t a = 0; a < variables.size(); ++a) {
    for (std::size_t b = a + 1; b < variables.size(); ++b) {
      if (!is_confounded(model, variables[a], variables[b], target)) continue;
      warnings.push_back(fmt::format(
          "The runs cannot tell {0} from {1}, since the two always change together. The interval is "
          "wider for it. Repeat the run at {2} with {1} changed and {0} kept.",
          variables[a].name, variables[b].name, describe(model.runs.back().point)));
    }
  }
  return warnings;
}

std::vector<std::string> diagnose(const Model& model, const Point& target) {
  std::vector<std::string> warnings = describe_confounding(model, &target);
  const Point& largest = model.runs.back().point;
  for (const NamedVariable& variable : variables_of(model)) {
    const auto is_same = [&](const MeasuredRun& run) {
      return variable.of(run.point) == variable.of(largest);
    };
    if (variable.of(target) == variable.of(largest) || !std::ranges::all_of(model.runs, is_same)) continue;
    warnings.push_back(fmt::format(
        "All runs had {0} at {1:.10g}, so its effect is assumed and not measured. The interval is wider "
        "for it. Repeat the run at {2} with {0} changed.",
        variable.name, variable.of(largest), counted(largest.ranks, "rank")));
  }

  // A size that was above the rank count in every run counts elements.
  const auto elements = [&](const Point& at) {
    double product = model.volume.at(at);
    if (model.volume.factors.empty() && at.parameters.size() == 1) product = at.parameters.begin()->second;
    return product / at.ranks;
  };
  const bool divided = std::ranges::any_of(model.components, [&](const Component& component) {
    return std::ranges::any_of(component.estimate.median_law(target).summands,
                               [](const Summand& summand) { return summand.term.rank_exponent() < 0; });
  });
  if (divided && elements(largest) >= 1 && elements(target) < 1) {
    warnings.push_back(fmt::format(
        "At {} there is less than one element of the problem per rank, where the laws do not hold and "
        "the program may not run. Use fewer ranks, or check with a run at {} of a problem of fewer "
        "elements than that.",
        describe(target), counted(largest.ranks, "rank")));
  }

  const bool on_one_node = std::ranges::all_of(
      model.runs, [](const MeasuredRun& run) { return run.point.ranks_per_node == run.point.ranks; });
  if (on_one_node && target.ranks_per_node < target.ranks &&
      std::ranges::any_of(model.components,
                          [&](const Component& component) { return grows_with_ranks(component, target); })) {
    warnings.push_back(fmt::format(
        "All runs were on one node, so they cannot tell memory per rank from memory per rank on the "
        "node. The application's is taken as the first and MPI's as the second, and the interval "
        "allows for either. A run at {} on two nodes would settle it.",
        counted(largest.ranks, "rank")));
  }
  return warnings;
}

}  // namespace wm::fit
