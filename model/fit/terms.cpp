#include "model/fit/terms.h"

#include <algorithm>
#include <cmath>

namespace wm::fit {
namespace {

constexpr int kThird = 2;
constexpr int kHalf = 3;
constexpr int kTwoThirds = 4;
constexpr int kWhole = Factor::kWhole;

Term of(Variable variable, int sixths = kWhole) { return {{{variable, sixths}}}; }
Term of(const std::string& parameter, int sixths = kWhole) {
  return {{{Variable::parameter, sixths, parameter}}};
}

class TermList {
 public:
  TermList(std::span<const Point> points, const Volume& volume, double constant_odds)
      : points_(points), volume_(volume), load_(volume.term * of(Variable::ranks, -kWhole)) {
    add({}, constant_odds);
  }

  /// Shares of the problem, and their surfaces.
  void add_shares(double odds, double slow_odds = 0.2) {
    const double divided = volume_.per_rank ? 0.1 * odds : odds;
    add(load_, divided);
    add(power(load_, kTwoThirds), 0.6 * divided);
    add(power(load_, kHalf), slow_odds * divided);
    add(power(load_, kThird), slow_odds * divided);
    if (volume_.term.factors.empty()) return;

    add(volume_.term, volume_.per_rank ? odds : 0.05 * odds);
    add(power(volume_.term, kTwoThirds), volume_.per_rank ? 0.6 * odds : 0.01 * odds);
    add(power(volume_.term, kHalf), 0.01 * odds);
    add(power(volume_.term, kThird), 0.02 * odds);
    add(volume_.term * of(Variable::ranks, -kHalf), 0.01 * odds);
    add(volume_.term * of(Variable::ranks), 0.0005 * odds);
    add(of(Variable::ranks, -kWhole), 0.02 * odds);
    for (const std::string& parameter : varied_parameters(points_)) {
      const Term share = of(parameter) * of(Variable::ranks, -kWhole);
      add(of(parameter), 0.03 * odds);
      add(share, 0.05 * odds);
      add(power(share, kTwoThirds), 0.005 * odds);
      add(of(parameter, 2 * kWhole), 0.002 * odds);
      add(of(parameter, 2 * kWhole) * of(Variable::ranks, -kWhole), 0.005 * odds);
    }
  }

  /// Halos on the process grid that the rank count really gives.
  void add_grid(double odds) {
    const Term whole = volume_.per_rank ? volume_.term * of(Variable::ranks) : volume_.term;
    // At 2, 4 and 6 ranks the inner faces are all the same, and must not pass for a constant that shrinks.
    const auto add_halo = [&](const Term& term, double own_odds) {
      const double first = term.at(points_.front());
      const auto differs = [&](const Point& point) {
        return std::abs(term.at(point) - first) > 1e-9 * first;
      };
      add(term, own_odds * (std::ranges::any_of(points_, differs) ? 1 : 0.05));
    };
    add_halo(power(whole, kTwoThirds) * of(Variable::faces_3d), 0.3 * odds);
    add_halo(power(whole, kTwoThirds) * of(Variable::inner_faces_3d), 0.3 * odds);
    add_halo(power(whole, kThird) * of(Variable::inner_edges_3d), 0.2 * odds);
    add_halo(power(whole, kHalf) * of(Variable::faces_2d), 0.03 * odds);
    add(of(Variable::neighbours_3d), 0.1 * odds);
  }

  void add_growth(double odds) {
    add(of(Variable::log_ranks), 0.15 * odds);
    add(of(Variable::tree_levels), 0.01 * odds);
    add(of(Variable::full_tree_levels), 0.002 * odds);
    add(of(Variable::ranks, kHalf), 0.015 * odds);
    add(of(Variable::ranks), 0.04 * odds);
    add(of(Variable::other_ranks), 0.01 * odds);
    add(of(Variable::ranks, 2 * kWhole), 0.0002 * odds);
    add(of(Variable::ranks) * of(Variable::other_ranks), 0.00002 * odds);
    add(of(Variable::ranks) * of(Variable::log_ranks), 0.0001 * odds);
    const auto peers = [](const Point& point) { return point.peers; };
    if (std::ranges::min(points_, {}, peers).peers > 0 && varies(points_, peers))
      add(of(Variable::peers), 0.3 * odds);
  }

  void add_local_ranks(double odds) {
    if (!local_ranks_vary()) return;
    add(of(Variable::ranks_per_node), odds);
    add(of(Variable::other_local_ranks), odds / 4);
  }

  /// A rank touches some pages for each local peer, and more of them for larger messages.
  void add_local_peers() {
    const auto peers = [](const Point& point) { return point.local_peers; };
    if (!varies(points_, peers)) return add_local_ranks(1);
    add(of(Variable::local_peers), 1);
    add(of(Variable::local_peers) * of(Variable::ranks, -kThird), 0.2);
    add_local_ranks(0.1);
  }

  void add_node_shares(double odds) {
    if (!local_ranks_vary()) return;
    add(load_ * of(Variable::ranks_per_node), odds);
    add(of(Variable::ranks_per_node) * of(Variable::other_local_ranks), odds / 10);
  }

  void add_threads() {
    if (!varies(points_, [](const Point& point) { return point.threads; })) return;
    add(of(Variable::threads), 0.5);
    add(of(Variable::other_threads), 0.1);
    add((volume_.per_rank ? volume_.term : load_) * of(Variable::threads), 0.05);
    add(of(Variable::ranks) * of(Variable::threads), 0.002);
  }

  void add(const Term& term, double odds) {
    if (std::ranges::find(candidates_, term, &Candidate::term) == candidates_.end())
      candidates_.push_back({term, odds});
  }

  bool on_one_node() const {
    return std::ranges::all_of(points_,
                               [](const Point& point) { return point.ranks_per_node == point.ranks; });
  }

  /// Marks the terms that have no bound as ranks are added at the same load per rank.
  void doubt_runaway_terms() {
    double degree = 0;
    for (const Factor& factor : volume_.term.factors) degree += factor.sixths;
    for (Candidate& candidate : candidates_) {
      double exponent = candidate.term.rank_exponent();
      for (const Factor& factor : candidate.term.factors) {
        const bool sets_size = factor.variable == Variable::parameter && !volume_.per_rank && degree > 0;
        if (sets_size) exponent += factor.sixths / degree;
      }
      candidate.needs_close_fit = exponent > 0.25;
    }
  }

  std::vector<Candidate> take() { return std::move(candidates_); }

 private:
  bool local_ranks_vary() const {
    const auto local = [](const Point& point) { return point.ranks_per_node; };
    return std::ranges::min(points_, {}, local).ranks_per_node > 0 && varies(points_, local);
  }

  std::span<const Point> points_;
  const Volume& volume_;
  Term load_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<std::string> varied_parameters(std::span<const Point> points) {
  std::vector<std::string> names;
  for (const auto& parameter : points.front().parameters) {
    if (varies(points, [&](const Point& point) { return point.parameters.at(parameter.first); }))
      names.push_back(parameter.first);
  }
  return names;
}

std::vector<Candidate> possible_volumes(std::span<const Point> points) {
  const std::vector<std::string> names = varied_parameters(points);
  const int highest_power = names.size() <= 3 ? 3 : 1;
  std::vector<Candidate> volumes{{}};
  for (const std::string& name : names) {
    for (std::size_t i = 0, count = volumes.size(); i < count; ++i) {
      for (int exponent = 1; exponent <= highest_power; ++exponent) {
        volumes.push_back(
            {volumes[i].term * of(name, exponent * kWhole), volumes[i].odds * (exponent == 1 ? 0.8 : 0.2)});
      }
    }
  }
  if (!names.empty()) volumes.erase(volumes.begin());
  return volumes;
}

std::vector<Candidate> candidate_terms(std::span<const Point> points, const Volume& volume, Habit habit) {
  // One place in a program holds a share of the problem or a constant, seldom both. Sums have both.
  TermList terms(points, volume, habit == Habit::application || habit == Habit::imbalance ? 0.2 : 4);
  switch (habit) {
    case Habit::application:
    case Habit::sum:
    case Habit::imbalance:
    case Habit::table:
      // Many shares and halos together shrink like a low power.
      terms.add_shares(1, habit == Habit::table ? 0.6 : 0.2);
      if (habit != Habit::table) terms.add_grid(1);
      terms.add_growth(habit == Habit::imbalance ? 0.02 : 1);
      terms.add_local_ranks(terms.on_one_node() ? 0.001 : 0.04);
      break;
    case Habit::mpi:
      terms.add_shares(0.2);
      terms.add_grid(0.5);
      terms.add_growth(0.3);
      terms.add_local_ranks(0.2);
      break;
    case Habit::transport:
      terms.add_shares(0.05);
      terms.add(of(Variable::log_ranks), 0.5);
      terms.add(of(Variable::neighbours_3d), 0.1);
      terms.add_local_ranks(0.05);
      terms.add(of(Variable::ranks), 0.001);
      break;
    case Habit::overhead:
      terms.add_shares(0.5);
      terms.add_growth(0.1);
      terms.add_local_ranks(0.01);
      break;
    case Habit::mailboxes:
      terms.add_shares(0.05);
      terms.add_local_peers();
      terms.add(of(Variable::ranks), 0.002);
      break;
    case Habit::shared:
    case Habit::node:
      terms.add_shares(0.2);
      terms.add_local_ranks(1);
      terms.add_node_shares(0.1);
      terms.add(of(Variable::ranks), 0.002);
      break;
  }
  terms.add_threads();
  if (habit != Habit::table) terms.doubt_runaway_terms();
  return terms.take();
}

}  // namespace wm::fit
