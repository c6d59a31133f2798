#include "model/communication/power_law.h"

#include <cmath>
#include <limits>

namespace wm::communication {
namespace {

/// A variable has to explain more than this mean squared log error: 10% off in every run.
constexpr double kPriceOfAVariable = 0.01;

/// Sets the coefficient, and returns the law's cost.
double calibrate(PowerLaw& law, const std::vector<Sample>& samples) {
  std::erase_if(law.exponents, [](const auto& factor) { return factor.second == 0; });
  law.coefficient = 1;
  double weights = 0;
  double sum = 0;
  double squares = 0;
  for (const Sample& sample : samples) {
    const double error = std::log(sample.value / law.at(sample.variables));
    weights += sample.weight;
    sum += sample.weight * error;
    squares += sample.weight * error * error;
  }
  const double mean = sum / weights;
  law.coefficient = std::exp(mean);
  return squares / weights - mean * mean + kPriceOfAVariable * static_cast<double>(law.exponents.size());
}

}  // namespace

double PowerLaw::at(const Variables& variables) const {
  double value = coefficient;
  for (const auto& [name, exponent] : exponents) {
    if (const auto found = variables.find(name); found != variables.end())
      value *= std::pow(found->second, exponent);
  }
  return value;
}

PowerLaw fit_power_law(std::vector<Sample> samples, const std::string& main,
                       std::span<const double> exponents) {
  std::erase_if(samples, [](const Sample& sample) { return sample.value <= 0; });
  PowerLaw best;
  if (samples.empty()) return best;
  double least = std::numeric_limits<double>::infinity();
  const auto consider = [&](PowerLaw law) {
    if (const double cost = calibrate(law, samples); cost < least - 1e-9) {
      least = cost;
      best = std::move(law);
    }
  };
  for (const double exponent : exponents) consider({1, {{main, exponent}}});
  for (const auto& variable : samples.front().variables) {
    if (variable.first == main) continue;
    for (const double exponent : exponents) {
      for (const double other : {1.0 / 3, 0.5, 2.0 / 3, 1.0, 2.0, 3.0})
        consider({1, {{main, exponent}, {variable.first, other}}});
    }
  }
  return best;
}

}  // namespace wm::communication
