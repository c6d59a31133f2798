#pragma once

#include <nlohmann/json_fwd.hpp>

#include "model/predict/mpi_overhead.h"

namespace wm::cli {

/// By part, with its limits and the settings that would cut it.
void print_mpi_overhead(const predict::MpiOverhead& overhead);
nlohmann::ordered_json mpi_overhead_json(const predict::MpiOverhead& overhead);

}  // namespace wm::cli
