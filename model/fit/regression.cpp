#include "model/fit/regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "model/fit/law_search.h"

namespace wm::fit {
namespace {

/// The smallest runs are tried as a regime of their own when a law misses a run by this much. Each then has
/// this density: one time in ten, and anywhere within a factor of two or three.
constexpr double kOtherRegimeMiss = 0.1;
constexpr double kOtherRegimeDensity = 0.05;
constexpr std::size_t kMinCountsForOtherRegime = 5;

/// A share of a problem is rounded to whole elements, which moves it by less than this factor.
constexpr double kRounding = 1.001;

/// The least and the most bytes that a run has for each unit of a term.
struct Ratios {
  double least = HUGE_VAL;
  double most = 0;

  bool are_within(double factor) const { return most < factor * least; }
};

Ratios ratios_to(const Term& term, std::span<const Point> points, const Series& series) {
  Ratios ratios;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isnan(series.bytes[i])) continue;
    const double units = term.at(points[i]);
    const double ratio = units > 0 ? series.bytes[i] / units : HUGE_VAL;
    ratios = {std::min(ratios.least, ratio), std::max(ratios.most, ratio)};
  }
  return ratios;
}

/// Three or more sizes, a power of two apart. One that only falls may as well be a pool of a few chunks.
bool grows_by_doubling(const Series& series) {
  std::vector<double> sizes = series.bytes;
  std::erase_if(sizes, [](double bytes) { return std::isnan(bytes); });
  const std::set<double> distinct(sizes.begin(), sizes.end());
  if (distinct.size() < 3 || *distinct.begin() <= 0 || sizes.front() == *distinct.rbegin()) return false;
  return std::ranges::all_of(distinct, [&](double bytes) {
    int exponent = 0;
    return std::frexp(bytes / *distinct.begin(), &exponent) == 0.5;
  });
}

}  // namespace

bool Series::operator<(const Series& other) const {
  const auto bits = [](const std::vector<double>& values) {  // NaN has no order as a number.
    return std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  };
  return std::tuple(bits(bytes), bits(noise), staircase.step) <
         std::tuple(bits(other.bytes), bits(other.noise), other.staircase.step);
}

Regression regress(std::span<const Point> points, const Series& series,
                   std::span<const Candidate> candidates) {
  // A load and twice that load differ by one load, which does not make it a chunk.
  const auto is_proportional = [&](const Candidate& candidate) {
    return ratios_to(candidate.term, points, series).are_within(kRounding);
  };
  if (series.staircase.step > 0 && std::ranges::any_of(candidates, is_proportional))
    return search_laws(points, {series.bytes, series.noise}, candidates);

  Regression all = search_laws(points, series, candidates);
  std::set<double> counts;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!std::isnan(series.bytes[i])) counts.insert(points[i].ranks);
  }
  if (all.estimate.exact || counts.size() < kMinCountsForOtherRegime) return all;

  Series later = series;
  double log_density = 0;
  bool missed = false;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (std::isnan(series.bytes[i])) continue;
    const double allowed = kOtherRegimeMiss * series.bytes[i] +
                           2 * (series.noise.empty() ? 0 : series.noise[i]) + series.staircase.step;
    missed |= std::abs(all.estimate.at(points[i]) - series.bytes[i]) > allowed;
    if (points[i].ranks != *counts.begin()) continue;
    later.bytes[i] = NAN;
    log_density += std::log(kOtherRegimeDensity);
  }
  if (!missed) return all;
  Regression rest = search_laws(points, later, candidates);
  rest.log_evidence += log_density;
  rest.estimate.exact = false;
  return rest.log_evidence > all.log_evidence ? rest : all;
}

std::optional<Estimate> fit_doubling_capacity(std::span<const Point> points, const Series& series,
                                              std::span<const Candidate> candidates) {
  if (!grows_by_doubling(series)) return std::nullopt;
  // The standard deviation of a logarithm that is anywhere within one doubling.
  const double sawtooth = std::log(2.0) / std::sqrt(12.0);
  Estimate estimate;
  double total = 0;
  for (const Candidate& candidate : candidates) {
    const Ratios ratios = ratios_to(candidate.term, points, series);
    if (ratios.are_within(kRounding)) return std::nullopt;
    if (!ratios.are_within(2)) continue;
    Summand summand{candidate.term, std::sqrt(ratios.least * ratios.most)};
    summand.errors[0] = sawtooth * summand.coefficient;
    // The need per unit lies between half the most and the least. The wider that is, the likelier the term.
    const double weight = candidate.odds * std::log(2 * ratios.least / ratios.most);
    estimate.alternatives.push_back({weight, {{summand}}});
    total += weight;
  }
  if (total <= 0) return std::nullopt;
  for (Alternative& alternative : estimate.alternatives) alternative.weight /= total;
  std::ranges::stable_sort(estimate.alternatives, std::greater(), &Alternative::weight);
  return estimate;
}

Staircase find_staircase(std::vector<double> values) {
  constexpr double kSmallestStep = 1024;
  constexpr double kMostStepsInSmallest = 200;
  std::erase(values, 0.0);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  if (values.size() < 2) return {};
  // Two values always differ by something, so they count only if both are whole chunks.
  std::int64_t divisor = values.size() == 2 ? std::llround(values.front()) : 0;
  for (const double value : values) divisor = std::gcd(divisor, std::llround(value - values.front()));
  const auto step = static_cast<double>(divisor);
  if (step < kSmallestStep || step * kMostStepsInSmallest < values.front()) return {};
  const double remainder = std::fmod(values.front(), step);
  return {step, std::min(values.front(), remainder < step / 2 ? remainder + step : remainder)};
}

Volume choose_volume(std::span<const Point> points, const Series& total) {
  const Term per_rank{{{Variable::ranks, -Factor::kWhole}}};
  Volume best;
  double best_score = -HUGE_VAL;
  for (const Candidate& volume : possible_volumes(points)) {
    if (volume.term.factors.empty()) return {};
    for (const bool given_per_rank : {false, true}) {
      const Term load = given_per_rank ? volume.term : volume.term * per_rank;
      std::vector<Candidate> terms{{{}, 1},
                                   {load, 1},
                                   {power(load, 4), 0.05},
                                   {power(per_rank, -Factor::kWhole), 0.05},
                                   {{{{Variable::threads}}}, 0.05}};
      if (!given_per_rank) terms.push_back({volume.term, 0.01});
      const double score =
          regress(points, total, terms).log_evidence + std::log(volume.odds * (given_per_rank ? 0.3 : 1));
      if (score <= best_score) continue;
      best_score = score;
      best = {volume.term, given_per_rank};
    }
  }
  return best;
}

}  // namespace wm::fit
