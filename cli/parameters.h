#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wm::cli {

/// Reads the values of an option. Each is NAME=VALUE with a positive number.
std::map<std::string, double> parse_parameters(const std::vector<std::string>& assignments,
                                               const char* option = "--param");

/// The place of an option's value among the names that it may have.
std::size_t parse_choice(const char* option, std::span<const std::string_view> names,
                         const std::string& name);

/// Reads the value of --ranks: "4,8,16".
std::vector<std::int64_t> parse_rank_counts(const std::string& list, std::int64_t fewest);

}  // namespace wm::cli
