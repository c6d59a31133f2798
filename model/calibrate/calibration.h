// Turns the probe's measurements into a system's own constants.
#pragma once

#include <span>

#include "model/calibrate/probe.h"

namespace wm::calibrate {

/// Non-negative least squares on relative error, with as few terms as the runs need.
system::Calibration fit_calibration(std::span<const Measurement> runs);

/// A measured run against what a system predicts for its traffic. The launcher is left out of both.
struct Comparison {
  Measurement measured;
  double rank_bytes = 0;
  double node_bytes = 0;

  double rank_error() const { return rank_bytes / measured.rank_bytes() - 1; }
  double node_error() const { return node_bytes / measured.node_bytes() - 1; }
};

Comparison compare(const system::System& system, const Measurement& measured);

/// The generic system for the library that the probe ran with.
std::string generic_system_for(std::string_view mpi_library);

/// A system file that extends `base`, a shipped name or a path.
std::string system_file(const std::string& base, const std::string& description,
                        const system::Calibration& calibration);

}  // namespace wm::calibrate
