// How often the 90% interval holds the truth, for seeded random programs at 64 times their largest run.
// Usage: coverage PROGRAMS. Prints a line for the programs as traces and one for their peaks as a table.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "model/fit/fit.h"
#include "model/fit/footprint.h"
#include "tests/unit/synthetic_runs.h"

namespace {

using Shape = std::function<double(double)>;

constexpr double kBytesAtLargestRun = 1e8;
constexpr double kDistance = 64;

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}
  double between(double low, double high) {
    return low + (high - low) * (static_cast<double>(random_()) + 0.5) / 0x1p32;
  }
  double log_between(double low, double high) { return std::exp(between(std::log(low), std::log(high))); }
  bool chance(double probability) { return between(0, 1) < probability; }
  /// Not std::normal_distribution, whose draws differ between standard libraries.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(between(0, 1)));
    return radius * std::cos(between(0, 2 * M_PI));
  }

 private:
  std::mt19937 random_;
};

struct Program {
  std::vector<int> rank_counts;
  std::vector<Shape> laws;
  double noise = 0;
};

/// A constant and a share of the problem, and by chance four more, two of which are no law that the fit has.
Program random_program(Dice& dice) {
  Program program;
  program.rank_counts =
      dice.chance(0.5) ? std::vector{2, 4, 8, 12, 16, 24, 32} : std::vector{4, 8, 16, 32, 64};
  program.noise = dice.log_between(0.002, 0.03);
  const double largest = program.rank_counts.back();
  const auto add = [&](double probability, double least_share, double most_share, const Shape& shape) {
    if (!dice.chance(probability)) return;
    const double scale = kBytesAtLargestRun * dice.log_between(least_share, most_share) / shape(largest);
    program.laws.emplace_back([=](double ranks) { return scale * shape(ranks); });
  };
  const auto power = [](double exponent) { return [=](double ranks) { return std::pow(ranks, exponent); }; };
  add(1, 0.05, 1, power(0));
  add(1, 0.1, 1, power(-1));
  add(0.5, 0.02, 0.5, power(-2.0 / 3));
  add(0.3, 0.01, 0.2, [](double ranks) { return std::log2(ranks); });
  add(0.4, 0.002, 0.3, power(1));
  add(0.3, 0.02, 0.5, power(dice.between(-0.9, -0.1)));
  add(0.2, 0.01, 0.2, power(dice.between(0.2, 0.9)));
  return program;
}

wm::profile::Profiles run(const Program& program, Dice& dice) {
  std::vector<wm::test::SyntheticSite> sites;
  for (const Shape& law : program.laws) {
    std::map<double, double> bytes;
    for (const int ranks : program.rank_counts)
      bytes[ranks] = law(ranks) * std::exp(program.noise * dice.normal());
    sites.push_back(
        {fmt::format("site {}", sites.size()), [=](double ranks, int) { return bytes.at(ranks); }});
  }
  return wm::test::synthetic_traces(sites, program.rank_counts);
}

struct Score {
  std::vector<double> errors;
  std::vector<double> half_widths;
  double covered = 0;

  void add(const wm::profile::Profiles& runs, double ranks, double truth) {
    const wm::fit::Figure figure =
        footprint_at(wm::fit::fit_model(runs), {ranks, runs.from_tables ? 0 : ranks}).resident.figure();
    errors.push_back(std::abs(figure.bytes / truth - 1));
    half_widths.push_back((figure.high - figure.low) / 2 / figure.bytes);
    covered += figure.low <= truth && truth <= figure.high ? 1 : 0;
  }

  void print(const char* name) {
    std::ranges::sort(errors);
    std::ranges::sort(half_widths);
    fmt::print("{} coverage {:.3f} median_error {:.3f} median_half_width {:.3f}\n", name,
               covered / static_cast<double>(errors.size()), errors[errors.size() / 2],
               half_widths[errors.size() / 2]);
  }
};

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): a failed fit should abort.
  const int programs = count > 1 ? std::max(std::atoi(arguments[1]), 1) : 1000;
  Score traces;
  Score tables;
  for (int seed = 0; seed < programs; ++seed) {
    Dice dice(seed);
    const Program program = random_program(dice);
    const double target = kDistance * program.rank_counts.back();
    double truth = 0;
    for (const Shape& law : program.laws) truth += law(target) * std::exp(program.noise * dice.normal());
    const wm::profile::Profiles runs = run(program, dice);
    traces.add(runs, target, truth);
    tables.add(wm::test::as_table(runs), target, truth);
  }
  traces.print("traces");
  tables.print("tables");
}
