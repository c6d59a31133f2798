#include "model/fit/law_search.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/QR>
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace wm::fit {
namespace {

constexpr int kDraws = 40;
constexpr std::size_t kMostTermsForFour = 26;
constexpr double kIndependentRuns = 7;
constexpr double kLaterRunWorth = 0.3;

/// Runs far from the largest count for less: small runs are often another regime.
constexpr double kDistanceDiscount = 0.25;

/// See Candidate::needs_close_fit.
constexpr double kCloseFit = 0.01;
/// See Problem::visibly_grows.
constexpr double kRaggedFit = 0.35;
constexpr double kVisibleShare = 0.6;
/// Keeps the error finite for a law that gives a run nothing.
constexpr double kLeastShareOfRun = 0.02;

/// How far a law may be off without that counting against it, and how often each case is met.
struct Floor {
  double scatter;
  double probability;
};
constexpr std::array<Floor, 3> kFloors{{{1e-5, 0.02}, {1e-3, 0.08}, {0.015, 0.9}}};

using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxTerms, kMaxTerms>;
using SmallVector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMaxTerms, 1>;

struct Subset {
  std::array<int, kMaxTerms> terms{};
  int size = 0;
  SmallVector coefficients{};
  double scatter = 0;  ///< of the runs about the law, widened for how little it is known
  double log_weight = 0;
  bool exact = false;
};

double median_of(std::vector<double> values) {
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2));
  return values[values.size() / 2];
}

/// An error that trades one term for another ends where either is used up, which may be within its width.
double share_left_by_signs(const Eigen::VectorXd& coefficients, const Eigen::VectorXd& error) {
  double up = HUGE_VAL;
  double down = HUGE_VAL;
  for (Eigen::Index j = 0; j < error.size(); ++j) {
    if (error[j] < 0) up = std::min(up, coefficients[j] / -error[j]);
    if (error[j] > 0) down = std::min(down, coefficients[j] / error[j]);
  }
  return std::min(1.0, (up + down) / std::sqrt(12.0));
}

/// The weighted least-squares problem: each row divided by its scale, each column by its largest entry.
class Problem {
 public:
  Problem(std::span<const Point> points, const Series& series, std::span<const Candidate> candidates)
      : candidates_(candidates) {
    std::vector<double> values;
    std::vector<double> noises;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (std::isnan(series.bytes[i])) continue;
      points_.push_back(&points[i]);
      // Under a staircase, what was needed is anywhere in the last step.
      const double step = series.staircase.step;
      values.push_back(std::max(series.bytes[i] - step / 2, 0.0));
      noises.push_back(std::hypot(series.noise.empty() ? 0 : series.noise[i], step / std::sqrt(12.0)));
      distinct_ += std::none_of(points_.begin(), points_.end() - 1,
                                [&](const Point* other) { return *other == points[i]; })
                       ? 1
                       : 0;
    }
    if (std::ranges::any_of(values, [](double value) { return value > 0; })) build(values, noises);
  }

  bool is_empty() const { return target_.size() == 0; }

  /// Stops at the first size that has an exact law.
  std::vector<Subset> enumerate(bool exact_only) const {
    const int most = std::clamp(distinct_ - 1, 1,
                                candidates_.size() <= kMostTermsForFour && distinct_ >= 7 ? kMaxTerms : 3);
    std::vector<Subset> fitted;
    for (int size = 1; size <= most; ++size) {
      Subset subset;
      extend(subset, size, fitted);
      if (std::ranges::any_of(fitted, &Subset::exact)) {
        exact_only = true;
        break;
      }
    }
    if (exact_only) std::erase_if(fitted, [](const Subset& subset) { return !subset.exact; });
    return fitted;
  }

  /// The search uses the normal equations. The laws that are kept are solved again by QR, which is exact
  /// to the last digits even where a term is tiny.
  Law law_of(const Subset& subset) const {
    Eigen::MatrixXd columns(design_.rows(), subset.size);
    for (int j = 0; j < subset.size; ++j) columns.col(j) = design_.col(subset.terms[j]);
    const Eigen::HouseholderQR<Eigen::MatrixXd> factors(columns);
    const Eigen::VectorXd solution = factors.solve(target_).cwiseMax(0.0);
    Eigen::MatrixXd errors = Eigen::MatrixXd::Identity(subset.size, subset.size) * subset.scatter;
    factors.matrixQR().topRows(subset.size).triangularView<Eigen::Upper>().solveInPlace(errors);
    for (int i = 0; i < subset.size; ++i) errors.col(i) *= share_left_by_signs(solution, errors.col(i));
    Law law;
    for (int j = 0; j < subset.size; ++j) {
      const double scale = column_scales_[subset.terms[j]];
      Summand summand{candidates_[subset.terms[j]].term, solution[j] / scale};
      for (int i = j; i < subset.size && !subset.exact; ++i)
        summand.errors[subset.size - 1 - i] = errors(j, i) / scale;
      law.summands.push_back(summand);
    }
    return law;
  }

 private:
  void build(const std::vector<double>& values, const std::vector<double>& noises) {
    std::vector<double> positive;
    std::ranges::copy_if(values, std::back_inserter(positive), [](double value) { return value > 0; });
    // A zero has no size to be relative to, and neither has a value lost in its noise.
    const double typical = median_of(positive);
    std::vector<double> sizes(values.size());
    std::vector<double> relative_noises(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      sizes[i] = std::max(values[i] > 0 ? values[i] : typical, noises[i]);
      relative_noises[i] = noises[i] / sizes[i];
    }
    known_scatter_ = median_of(relative_noises);
    noiseless_ = std::ranges::max(noises) == 0;

    const auto rows = static_cast<Eigen::Index>(values.size());
    const double most_ranks = std::ranges::max(points_, {}, &Point::ranks)->ranks;
    const double usual = std::max(known_scatter_, kFloors.back().scatter);
    design_.resize(rows, static_cast<Eigen::Index>(candidates_.size()));
    target_.resize(rows);
    Eigen::VectorXd discounts(rows);
    for (Eigen::Index i = 0; i < rows; ++i)
      discounts[i] = kDistanceDiscount * std::log(most_ranks / points_[i]->ranks);
    discounts = (discounts.array() - discounts.mean()).exp();
    for (Eigen::Index i = 0; i < rows; ++i) {
      const double scale = sizes[i] * discounts[i] * std::max(1.0, relative_noises[i] / usual);
      target_[i] = values[i] / scale;
      for (Eigen::Index j = 0; j < design_.cols(); ++j)
        design_(i, j) = candidates_[j].term.at(*points_[i]) / scale;
    }
    column_scales_ = design_.colwise().maxCoeff().cwiseMax(1e-300);
    for (Eigen::Index j = 0; j < design_.cols(); ++j) design_.col(j) /= column_scales_[j];
    gram_ = design_.transpose().lazyProduct(design_);
    projections_ = design_.transpose().lazyProduct(target_);
  }

  void extend(Subset& subset, int size, std::vector<Subset>& fitted) const {
    if (subset.size == size) {
      if (solve(subset)) fitted.push_back(subset);
      return;
    }
    // Four terms are allowed only if one is the constant.
    const auto end = size == kMaxTerms && subset.size == 0 ? 1 : static_cast<int>(candidates_.size());
    for (int term = subset.size == 0 ? 0 : subset.terms[subset.size - 1] + 1; term < end; ++term) {
      subset.terms[subset.size++] = term;
      extend(subset, size, fitted);
      --subset.size;
    }
  }

  bool solve(Subset& subset) const {
    const int k = subset.size;
    Small gram(k, k);
    SmallVector right(k);
    for (int a = 0; a < k; ++a) {
      right[a] = projections_[subset.terms[a]];
      for (int b = 0; b < k; ++b) gram(a, b) = gram_(subset.terms[a], subset.terms[b]);
    }
    const Eigen::LLT<Small> cholesky(gram);
    if (cholesky.info() != Eigen::Success || cholesky.matrixLLT().diagonal().minCoeff() < 1e-4) return false;
    subset.coefficients = cholesky.solve(right);
    if (!(subset.coefficients.minCoeff() > 1e-11)) return false;

    double squares = 0;
    for (Eigen::Index i = 0; i < target_.size(); ++i) {
      double residual = target_[i];
      for (int j = 0; j < k; ++j) residual -= subset.coefficients[j] * design_(i, subset.terms[j]);
      // A relative error stops at 100% for a law that is far too low, which would flatter a constant.
      const double shortfall = residual > 0 ? std::max(1 - residual / target_[i], kLeastShareOfRun) : 1;
      squares += residual * residual / shortfall;
    }
    // With one run to spare, three terms can be exact by luck.
    subset.exact = noiseless_ && squares < 1e-21 && distinct_ - k >= (k > 2 ? 2 : 1);
    SmallVector variances(k);
    for (int j = 0; j < k; ++j) variances[j] = cholesky.solve(SmallVector::Unit(k, j))[j];
    weigh(subset, squares, variances, std::log(cholesky.matrixLLT().diagonal().prod()));
    return true;
  }

  /// A term in P that makes up most of a run patches nothing: the runs show the growth themselves. One that
  /// is steeper than P must also follow every run, or a single leap would pass for it.
  bool visibly_grows(const Subset& subset, int j, double residual_variance) const {
    const Term& term = candidates_[subset.terms[j]].term;
    if (term.uses(Variable::parameter) || subset.coefficients[j] <= kVisibleShare * target_.maxCoeff())
      return false;
    if (term.factors.size() == 1 && term.rank_exponent() == 1) return true;
    return target_.minCoeff() > 0 && residual_variance < kRaggedFit * kRaggedFit;
  }

  void weigh(Subset& subset, double squares, const SmallVector& variances,
             double log_root_determinant) const {
    // What a law misses is mostly systematic, so each run past the first few tells less than a new one would.
    const auto runs = static_cast<double>(target_.size());
    const double worth =
        std::min(1.0, (kIndependentRuns + kLaterRunWorth * (runs - kIndependentRuns)) / runs);
    const double spare = std::max(worth * runs - subset.size, 1.0);
    const double residual_variance = squares / std::max(runs - subset.size, 1.0);
    std::array<double, kFloors.size()> logs{};
    std::array<double, kFloors.size()> scatters{};
    for (std::size_t f = 0; f < kFloors.size(); ++f) {
      scatters[f] = std::max(residual_variance, known_scatter_ * known_scatter_) +
                    kFloors[f].scatter * kFloors[f].scatter;
      logs[f] =
          std::log(kFloors[f].probability) - spare / 2 * std::log(std::numbers::pi * spare * scatters[f]);
    }
    const double top = std::ranges::max(logs);
    double sum = 0;
    double variance = 0;
    for (std::size_t f = 0; f < kFloors.size(); ++f) {
      sum += std::exp(logs[f] - top);
      variance += std::exp(logs[f] - top) * scatters[f];
    }
    subset.scatter = std::sqrt(variance / sum / worth);

    double odds = 1;
    for (int j = 0; j < subset.size; ++j) {
      // A term's share of the total has density 1 / (2 sqrt(share)): small terms are common. One that the
      // runs hardly pin down is worth no more than its odds.
      const double error = subset.scatter * std::sqrt(variances[j]);
      const double density = 0.5 / std::sqrt(subset.coefficients[j] + error);
      const double width = std::sqrt(2 * std::numbers::pi) * error;
      odds *= candidates_[subset.terms[j]].odds * std::min(density, 1 / width);
      if (candidates_[subset.terms[j]].needs_close_fit && !visibly_grows(subset, j, residual_variance))
        odds /= 1 + std::max(residual_variance, known_scatter_ * known_scatter_) / (kCloseFit * kCloseFit);
    }
    subset.log_weight = std::log(odds * sum) + top + std::lgamma(spare / 2) - log_root_determinant;
    if (subset.exact) {  // Among exact laws, only the priors can choose.
      subset.log_weight = -spare * std::log(kFloors.front().scatter);
      for (int j = 0; j < subset.size; ++j) subset.log_weight += std::log(candidates_[subset.terms[j]].odds);
    }
    // Student's t has a 90% range this much wider than the normal's, with the floors as a second spare run.
    subset.scatter *= 1 + 1.2 / (spare + 1) + 1.6 / std::pow(spare + 1, 3);
  }

  std::span<const Candidate> candidates_;
  std::vector<const Point*> points_;
  int distinct_ = 0;
  bool noiseless_ = false;
  double known_scatter_ = 0;
  Eigen::MatrixXd design_;
  Eigen::VectorXd target_;
  Eigen::VectorXd column_scales_;
  Eigen::MatrixXd gram_;
  Eigen::VectorXd projections_;
};

/// Keeps a few laws by systematic resampling, in order of steepness so that both tails are represented.
Regression summarise(const Problem& problem, std::vector<Subset> subsets,
                     std::span<const Candidate> candidates) {
  const double top = std::ranges::max(subsets, {}, &Subset::log_weight).log_weight;
  std::erase_if(subsets, [&](const Subset& subset) { return subset.log_weight < top - 15; });
  const auto steepness = [&](const Subset& subset) {
    std::pair steepest(-1e9, 0.0);
    for (int j = 0; j < subset.size; ++j) {
      steepest =
          std::max(steepest, {candidates[subset.terms[j]].term.rank_exponent(), subset.coefficients[j]});
    }
    return steepest;
  };
  std::ranges::stable_sort(subsets, {}, steepness);
  double total = 0;
  for (const Subset& subset : subsets) total += std::exp(subset.log_weight - top);

  Regression regression{{}, top + std::log(total)};
  regression.estimate.exact = subsets.front().exact;
  double cumulative = 0;
  long drawn = 0;
  for (const Subset& subset : subsets) {
    cumulative += std::exp(subset.log_weight - top) / total;
    const long draws = std::lround(cumulative * kDraws) - drawn;
    if (draws > 0)
      regression.estimate.alternatives.push_back(
          {static_cast<double>(draws) / kDraws, problem.law_of(subset)});
    drawn += draws;
  }
  std::ranges::stable_sort(regression.estimate.alternatives, std::greater(), &Alternative::weight);
  return regression;
}

}  // namespace

Regression search_laws(std::span<const Point> points, const Series& series,
                       std::span<const Candidate> candidates) {
  if (series.staircase.step > 0) {  // Shares of a problem are multiples of each other too.
    const Problem smooth(points, {series.bytes, series.noise}, candidates);
    if (auto exact = smooth.enumerate(true); !exact.empty())
      return summarise(smooth, std::move(exact), candidates);
  }
  const Problem problem(points, series, candidates);
  std::vector<Subset> subsets = problem.is_empty() ? std::vector<Subset>() : problem.enumerate(false);
  if (subsets.empty()) return {{{Alternative{}}, {}, true}, 0};
  Regression regression = summarise(problem, std::move(subsets), candidates);
  regression.estimate.staircase = series.staircase;
  return regression;
}

}  // namespace wm::fit
