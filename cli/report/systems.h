#pragma once

#include <span>

#include "model/calibrate/calibration.h"
#include "model/system/transport.h"

namespace wm::cli {

/// A system, and what its MPI takes for a sample job.
struct SystemReport {
  system::System system;
  system::Traffic traffic;
  system::TransportEstimate estimate;
};

void print_system_list(std::span<const SystemReport> reports);
void print_system(const SystemReport& report);
void print_system_comparison(std::span<const SystemReport> reports);
void print_systems_json(std::span<const SystemReport> reports);

/// The first `fitted` runs went into the calibration, and the others test it.
void print_calibration(std::span<const calibrate::Comparison> runs, std::size_t fitted,
                       const std::string& file);
void print_calibration_json(std::span<const calibrate::Comparison> runs, std::size_t fitted,
                            const std::string& file);

}  // namespace wm::cli
