#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/communication/observation.h"

namespace wm::cli {

void print_communication(const communication::Observation& run);
nlohmann::ordered_json communication_json(const communication::Observation& run);

}  // namespace wm::cli
