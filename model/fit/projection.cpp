#include "model/fit/projection.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace wm::fit {
namespace {

// Streams of draws. Those below kFirstOwnStream are shared by all components.
constexpr std::size_t kDriftStream = 0;
constexpr std::size_t kChoiceStream = 1;
constexpr std::size_t kUnvariedStream = 2;
constexpr std::size_t kHiddenStream = 3;
constexpr std::size_t kFirstOwnStream = 16;

/// Components that chose the wrong law tend to have done so for the same reason.
constexpr double kSharedChoice = 0.5;
/// The error grows more slowly than the distance, since each law is also right about something.
constexpr double kDriftPower = 0.6;
/// Even an exact law may end at a threshold in the code.
constexpr double kExactDriftShare = 0.1;
/// The least distance: another run at a measured point differs too.
constexpr double kRepeatDistance = 0.05;
/// Code and static data are the same in a job of any size, but for the pages that it touches.
constexpr double kProgramDriftShare = 0.5;
/// Pools and mailboxes fill with traffic, which follows no law closely.
constexpr double kTransportDriftShare = 2.5;
/// A total can hide a term in P that is lost in its scatter. Half of all tables are taken to have one, and
/// one in twenty to have one of this many times the scatter at the largest run, within these shares.
constexpr double kHiddenGrowthScatters = 5;
constexpr double kLeastHiddenShare = 0.01;
constexpr double kMostHiddenShare = 0.14;
/// An anchor vouches for the sum and not for each part, so it takes only this much off the distance.
constexpr double kAnchoredShare = 0.75;
constexpr double kNormal95 = 1.6448536;

double octaves_outside(const Model& model, double target, auto value) {
  double least = HUGE_VAL;
  double most = 0;
  for (const MeasuredRun& run : model.runs) {
    least = std::min(least, value(run.point));
    most = std::max(most, value(run.point));
  }
  return std::max({0.0, std::log2(target / most), std::log2(least / target)});
}

bool same_in_all_runs(const Model& model, auto value) {
  return std::ranges::all_of(
      model.runs, [&](const MeasuredRun& run) { return value(run.point) == value(model.runs.back().point); });
}

double drift_share(const Component& component) {
  if (component.estimate.exact) return kExactDriftShare;
  if (component.transport) return kTransportDriftShare;
  return component.pool == Pool::files || component.kind == Kind::static_data ? kProgramDriftShare : 1;
}

double hidden_growth(const Model& model, const Component& component, const Point& target) {
  if (!model.from_tables || component.estimate.exact) return 0;
  double squares = 0;
  for (std::size_t run = 0; run < model.runs.size(); ++run) {
    const double fitted = component.estimate.at(model.runs[run].point);
    if (component.measured[run] > 0) squares += std::pow(fitted / component.measured[run] - 1, 2);
  }
  // Two or three coefficients have taken their part of the scatter, and few runs show little of the rest.
  const double spare = static_cast<double>(std::max<std::size_t>(model.runs.size(), 3)) - 2.5;
  const double share = kHiddenGrowthScatters * std::sqrt(squares / spare) * (1 + 1 / spare);
  const Point& largest = model.runs.back().point;
  return std::clamp(share, kLeastHiddenShare, kMostHiddenShare) * component.estimate.at(largest) *
         std::max(target.ranks / largest.ranks - 1, 0.0);
}

struct Outcome {
  double bytes = 0;
  double error = 0;
  double weight = 0;
};

}  // namespace

double distance_from_runs(const Model& model, const Point& point) {
  const auto ranks = [](const Point& at) { return at.ranks; };
  const auto threads = [](const Point& at) { return at.threads; };
  const auto load = [&](const Point& at) { return model.volume.at(at) / at.ranks; };
  double distance = octaves_outside(model, point.ranks, ranks);
  if (!model.volume.factors.empty()) distance = std::max(distance, octaves_outside(model, load(point), load));
  return std::hypot(distance, octaves_outside(model, point.threads, threads) / 2);
}

Projection::Projection(const Model& model, const Point& target, bool with_draws)
    : model_(model), target_(target), with_draws_(with_draws) {
  double distance = distance_from_runs(model, target);
  if (!model.anchors.empty() && distance > 0) {
    onset_ = std::min(distance / distance_from_runs(model, model.anchors.front().point), 1.0);
    const double anchored = std::min(distance, distance_from_runs(model, model.anchors.back().point));
    if (target.ranks >= model.runs.front().point.ranks) distance -= kAnchoredShare * anchored;
    if (target.ranks < model.runs.front().point.ranks && model.volume.factors.empty()) onset_ = 0;
  }
  drift_ = model.drift * std::pow(std::max(distance, kRepeatDistance), kDriftPower);
  const Point& largest = model.runs.back().point;
  for (const auto& parameter : largest.parameters) {
    const auto value = [&](const Point& at) { return at.parameters.at(parameter.first); };
    if (same_in_all_runs(model, value)) size_ratio_ *= value(target) / parameter.second;
  }
  if (same_in_all_runs(model, [](const Point& at) { return at.threads; }))
    thread_ratio_ = target.threads / largest.threads;
}

double Projection::assumed_factor(const Component& component, const Term& term) const {
  if (component.past_traces) return onset_;
  // What shrinks with more ranks is a share of the problem, and grows with the problem by the same power.
  const double exponent = term.rank_exponent();
  if (exponent < 0) return size_ratio_ == 1 ? 1 : std::pow(size_ratio_, -exponent);
  return component.per_thread ? thread_ratio_ : 1;
}

Law Projection::adjusted(const Component& component, Law law) const {
  for (Summand& summand : law.summands) summand.coefficient *= assumed_factor(component, summand.term);
  return law;
}

Law Projection::law_of(std::size_t component) const {
  const Estimate& estimate = model_.components[component].estimate;
  Law law = adjusted(model_.components[component], estimate.median_law(target_));
  const double needed = law.at(target_);
  const double allocated = estimate.staircase.allocated(needed);
  if (allocated > needed && allocated == estimate.staircase.floor) return {{{{}, allocated}}};
  if (allocated > needed) law.add({{{{}, allocated - needed}}});
  return law;
}

Uncertain Projection::bytes_of(std::size_t index) const {
  const double central = law_of(index).at(target_);
  if (!with_draws_) return Uncertain(central);

  const Component& component = model_.components[index];
  const Staircase& staircase = component.estimate.staircase;
  std::vector<Outcome> outcomes;
  for (const Alternative& alternative : component.estimate.alternatives) {
    Outcome& outcome = outcomes.emplace_back(Outcome{0, 0, alternative.weight});
    std::array<double, kMaxTerms> errors{};
    for (const Summand& summand : alternative.law.summands) {
      const double value = summand.term.at(target_) * assumed_factor(component, summand.term);
      outcome.bytes += summand.coefficient * value;
      for (std::size_t i = 0; i < errors.size(); ++i) errors[i] += summand.errors[i] * value;
    }
    for (const double error : errors) outcome.error = std::hypot(outcome.error, error);
  }
  std::ranges::sort(outcomes, {}, &Outcome::bytes);

  // A variable that the runs never varied may multiply any of the application's memory, or none of it.
  const double unvaried =
      component.kind == Kind::application || component.kind == Kind::shmem ? size_ratio_ * thread_ratio_ : 1;
  const double as_run = staircase.allocated(component.estimate.median_law(target_).at(target_));
  const double lowest = std::log(std::min(as_run, as_run * unvaried) / central);
  const double highest = std::log(std::max(as_run, as_run * unvaried) / central);

  const double drift = drift_ * drift_share(component);
  const auto drifts = normal_draws(kDriftStream);
  const auto choices = normal_draws(kChoiceStream);
  const auto guesses = normal_draws(kUnvariedStream);
  const auto own_choices = normal_draws(kFirstOwnStream + 2 * index);
  const auto errors = normal_draws(kFirstOwnStream + 2 * index + 1);
  const auto hiddens = normal_draws(kHiddenStream);
  const double hidden = hidden_growth(model_, component, target_);
  std::vector<double> draws(Uncertain::kDraws);
  for (std::size_t i = 0; i < draws.size(); ++i) {
    auto outcome = outcomes.begin();
    if (outcomes.size() > 1) {
      const double z = std::sqrt(kSharedChoice) * choices[i] + std::sqrt(1 - kSharedChoice) * own_choices[i];
      for (double rest = std::erfc(-z / std::numbers::sqrt2) / 2;
           outcome + 1 != outcomes.end() && (rest -= outcome->weight) > 0;)
        ++outcome;
    }
    double shock = drift * drifts[i];
    if (unvaried != 1 && central > 0) {
      shock += std::min(std::abs(guesses[i]) / kNormal95, 1.0) *
               (guesses[i] < 0 ? std::min(lowest, 0.0) : std::max(highest, 0.0));
    }
    draws[i] =
        staircase.allocated(std::max(outcome->bytes + outcome->error * errors[i], 0.0)) * std::exp(shock);
    if (hiddens[i] > 0) draws[i] += hidden * std::min(std::pow(hiddens[i] / kNormal95, 2), 1.5);
  }
  return Uncertain(central, std::move(draws));
}

}  // namespace wm::fit
