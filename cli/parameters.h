#pragma once

#include <map>
#include <string>
#include <vector>

namespace wm::cli {

/// Reads the values of --param. Each is NAME=VALUE with a positive number.
std::map<std::string, double> parse_parameters(const std::vector<std::string>& assignments);

}  // namespace wm::cli
