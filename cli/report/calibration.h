#pragma once

#include <span>

#include "model/calibrate/calibration.h"

namespace wm::cli {

/// The first `fitted` runs went into the calibration, and the others test it.
void print_calibration(std::span<const calibrate::Comparison> runs, std::size_t fitted,
                       const std::string& file);
void print_calibration_json(std::span<const calibrate::Comparison> runs, std::size_t fitted,
                            const std::string& file);

}  // namespace wm::cli
