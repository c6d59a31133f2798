#include "model/fit/uncertain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <random>

namespace wm::fit {
namespace {

constexpr double kLargest = 1e30;
constexpr double kNormal95 = 1.6448536;

double sane(double bytes) { return std::isnan(bytes) ? kLargest : std::clamp(bytes, 0.0, kLargest); }

std::vector<double> normal_quantiles() {
  std::vector<double> quantiles(Uncertain::kDraws);
  for (std::size_t i = 0; i < quantiles.size(); ++i) {
    const double wanted = (static_cast<double>(i) + 0.5) / Uncertain::kDraws;
    double& z = quantiles[i];
    for (int step = 0; step < 20; ++step) {  // Newton's method, on the distribution function.
      z -= (std::erfc(-z / std::numbers::sqrt2) / 2 - wanted) * std::sqrt(2 * std::numbers::pi) *
           std::exp(z * z / 2);
    }
  }
  return quantiles;
}

}  // namespace

std::span<const double> normal_draws(std::size_t stream) {
  static const std::vector<double> quantiles = normal_quantiles();
  thread_local std::map<std::size_t, std::vector<double>> streams;
  const auto [entry, is_new] = streams.try_emplace(stream, quantiles);
  if (is_new) {  // Not std::shuffle, whose order differs between standard libraries.
    std::mt19937 random(stream);
    for (std::size_t i = quantiles.size() - 1; i > 0; --i)
      std::swap(entry->second[i], entry->second[random() % (i + 1)]);
  }
  return entry->second;
}

Uncertain Uncertain::between(const Figure& figure, std::size_t stream) {
  std::vector<double> draws;
  for (const double z : normal_draws(stream)) {
    draws.push_back(std::max(
        0.0,
        figure.bytes + z / kNormal95 * (z < 0 ? figure.bytes - figure.low : figure.high - figure.bytes)));
  }
  return Uncertain(figure.bytes, std::move(draws));
}

Figure Uncertain::figure() const {
  const double bytes = sane(value_);
  if (draws_.empty()) return {bytes, bytes, bytes};
  std::vector<double> sorted(draws_.size());
  std::ranges::transform(draws_, sorted.begin(), sane);
  std::ranges::sort(sorted);
  return {bytes, std::min(bytes, sorted[kDraws / 20]), std::max(bytes, sorted[kDraws - 1 - kDraws / 20])};
}

template <typename Operation>
void Uncertain::combine(const Uncertain& other, Operation operation) {
  if (draws_.empty() && !other.draws_.empty()) draws_.assign(kDraws, value_);
  for (std::size_t i = 0; i < draws_.size(); ++i) draws_[i] = operation(draws_[i], other.draw(i));
  value_ = operation(value_, other.value_);
}

void Uncertain::add(const Uncertain& other, double times) {
  combine(other, [=](double a, double b) { return a + times * b; });
}

void Uncertain::raise_to(const Uncertain& other) {
  combine(other, [](double a, double b) { return std::max(a, b); });
}

}  // namespace wm::fit
