// Plain tables of measured peaks, one run a row:
//
//   ranks,peak_mib[,ranks_per_node][,threads][,further variables]
#pragma once

#include <string_view>

#include "model/profile/profile.h"

namespace wm::profile {

inline constexpr std::size_t kMaxTableBytes = 16 << 20;

/// `name` is for messages. What is skipped is explained in `notes`.
std::vector<RunProfile> parse_table(std::string_view text, const std::string& name,
                                    std::vector<std::string>& notes);

}  // namespace wm::profile
