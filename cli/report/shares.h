#pragma once

#include <functional>
#include <span>

#include "model/fit/footprint.h"

namespace wm::cli {

/// Two lines a component: its size, its name and a remark, then its law.
void print_shares(std::span<const fit::Share> shares,
                  const std::function<std::string(const fit::Share&)>& remark);

}  // namespace wm::cli
