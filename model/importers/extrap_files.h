// Extra-P's input formats, read into one form.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wm::importers {

struct Experiment {
  using Point = std::map<std::string, double>;
  using Repetitions = std::map<Point, std::vector<double>>;
  using Regions = std::map<std::string, Repetitions>;

  std::string format;
  std::map<std::string, Regions> metrics;  ///< an unnamed metric or region has the empty name
};

/// Nothing if the text is in none of the formats. Throws an Error if it is in one, and damaged.
std::optional<Experiment> parse_experiment(std::string_view text, const std::string& name);

}  // namespace wm::importers
