// Laws for counts and sizes that only have to land on the right side of an algorithm's threshold.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace wm::communication {

using Variables = std::map<std::string, double>;

/// coefficient * the product of variable^exponent.
struct PowerLaw {
  double coefficient = 0;
  std::map<std::string, double> exponents{};

  /// A variable that is not given counts as 1.
  double at(const Variables& variables) const;
};

/// The names of the variables that are not parameters. No parameter can have them.
inline constexpr const char* kRanks = "(ranks)";
inline constexpr const char* kPeers = "(peers)";

struct Sample {
  Variables variables;
  double value = 0;
  double weight = 1;
};

/// The best law in `main` to one of `exponents`, times at most one other variable to a simple power.
/// Samples of 0 are left out.
PowerLaw fit_power_law(std::vector<Sample> samples, const std::string& main,
                       std::span<const double> exponents);

}  // namespace wm::communication
