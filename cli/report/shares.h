#pragma once

#include <functional>
#include <span>

#include "model/fit/footprint.h"

namespace wm::cli {

/// Those that gain a byte or more when the ranks double, by that gain.
std::vector<fit::Share> fastest_growing(std::vector<fit::Share> shares);

/// Two lines a component: its size, its name and a remark, then its law.
void print_shares(std::span<const fit::Share> shares,
                  const std::function<std::string(const fit::Share&)>& remark);

}  // namespace wm::cli
