#include "cli/parameters.h"

#include <algorithm>
#include <cmath>

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/trace/records.h"

namespace wm::cli {

std::map<std::string, double> parse_parameters(const std::vector<std::string>& assignments,
                                               const char* option) {
  constexpr double kLeast = 1e-30;
  constexpr double kMost = 1e30;
  std::map<std::string, double> parameters;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    const std::string name(trim(assignment.substr(0, equals)));
    const auto value =
        equals == std::string::npos ? std::nullopt : parse_number(assignment.substr(equals + 1));
    if (!is_identifier(name) || !value || *value < kLeast || *value > kMost) {
      throw UsageError("{} takes a name and a positive number, such as edge=3, not '{}'.", option,
                       assignment);
    }
    if (!parameters.emplace(name, *value).second)
      throw UsageError("{} {} is given twice. Keep one.", option, name);
  }
  return parameters;
}

std::size_t parse_choice(const char* option, std::span<const std::string_view> names,
                         const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw UsageError("there is no {} {}. The choices are {}.", option, name,
                     list_in_words({names.begin(), names.end()}));
  return found - names.begin();
}

std::vector<std::int64_t> parse_rank_counts(const std::string& list, std::int64_t fewest) {
  std::vector<std::int64_t> counts;
  for (const std::string_view word : split(list, ",")) {
    const double count = parse_number(word).value_or(0);
    if (count < static_cast<double>(fewest) || count > trace::kMaxRanks || count != std::floor(count))
      throw UsageError("--ranks takes rank counts from {} up, such as 4,8,16, not '{}'.", fewest, word);
    counts.push_back(std::llround(count));
  }
  return counts;
}

}  // namespace wm::cli
