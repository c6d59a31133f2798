#include "cli/parameters.h"

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::cli {

std::map<std::string, double> parse_parameters(const std::vector<std::string>& assignments) {
  constexpr double kLeast = 1e-30;
  constexpr double kMost = 1e30;
  std::map<std::string, double> parameters;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    const std::string name(trim(assignment.substr(0, equals)));
    const auto value =
        equals == std::string::npos ? std::nullopt : parse_number(assignment.substr(equals + 1));
    if (!is_identifier(name) || !value || *value < kLeast || *value > kMost) {
      throw UsageError("--param takes a name and a positive number, such as atoms=864000, not '{}'.",
                       assignment);
    }
    if (!parameters.emplace(name, *value).second)
      throw UsageError("--param {} is given twice. Keep one.", name);
  }
  return parameters;
}

}  // namespace wm::cli
