#include "model/system/constants.h"

#include <array>
#include <cmath>

#include "model/base/error.h"
#include "model/base/spelling.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::system {
namespace {

constexpr double kLargestValue = 1024 * kGiB;

std::optional<double> parse_flag(std::string_view text) {
  const std::string word = to_lower(text);
  if (word == "1" || word == "y" || word == "yes" || word == "true" || word == "on") return 1;
  if (word == "0" || word == "n" || word == "no" || word == "false" || word == "off") return 0;
  return std::nullopt;
}

double require(std::optional<double> number, std::string_view value, std::string_view expected) {
  if (!number || *number < 0 || *number > kLargestValue) throw Error("'{}' is not {}", value, expected);
  return *number;
}

}  // namespace

std::string_view name_of(Basis basis) {
  constexpr std::array kNames{"calibrated", "source", "measured", "given", "estimated"};
  return kNames[static_cast<std::size_t>(basis)];
}

void Constant::assign(std::string_view value) {
  value = trim(value);
  const std::optional<double> plain = parse_number(value);
  const std::optional<double> whole = plain && *plain == std::floor(*plain) ? plain : std::nullopt;
  switch (type) {
    case Type::bytes:  // The libraries read a bare number as bytes.
      number = require(whole ? whole : parse_size(value), value, "a size up to 1 TiB, such as 8256 or 64K");
      break;
    case Type::count:
      number = require(whole, value, "a whole number, such as 512");
      break;
    case Type::factor:
      number = require(plain > 0 ? plain : std::nullopt, value, "a positive factor, such as 1.25");
      break;
    case Type::flag:
      number = require(parse_flag(value), value, "1 or 0");
      break;
    case Type::text:
      break;
  }
  text = value;
}

void Constants::declare(const std::string& name, Constant constant) { all_[name] = std::move(constant); }

void Constants::set(const std::string& name, std::string_view value, const std::string& source) {
  const auto found = all_.find(name);
  if (found == all_.end()) {
    std::vector<std::string> names;
    names.reserve(all_.size());
    for (const auto& entry : all_) names.push_back(entry.first);
    throw Error("the model of this MPI stack has no setting '{}'; the nearest is '{}'", name,
                nearest_name(name, names));
  }
  try {
    found->second.assign(value);
  } catch (const Error& error) {
    throw Error("{}: {}", name, error.what());
  }
  found->second.basis = Basis::given;
  found->second.source = source;
}

const Constant& Constants::at(std::string_view name) const {
  const auto found = all_.find(name);
  if (found == all_.end()) throw Error("the installed MPI files lack '{}'; install wmpredict again", name);
  return found->second;
}

Settings parse_settings(const std::vector<std::string>& words) {
  Settings settings;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw UsageError("--env takes NAME=VALUE, such as UCX_TLS=rc,sm,self, not '{}'", word);
    settings[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return settings;
}

}  // namespace wm::system
