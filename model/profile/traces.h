#pragma once

#include <functional>

#include "model/profile/profile.h"
#include "model/trace/reader.h"

namespace wm::profile {

using ShowProgress = std::function<void(std::size_t done, std::size_t total)>;

Profiles profile_traces(const std::vector<trace::Reader>& traces, const ShowProgress& progress = {});

}  // namespace wm::profile
