// The runs of the calibration probe, and what each one's trace says about MPI's memory.
#pragma once

#include <filesystem>
#include <vector>

#include "model/base/units.h"
#include "model/system/transport.h"

namespace wm::calibrate {

struct ProbeRun {
  std::int64_t ranks = 0;
  std::int64_t peers = 0;
  std::int64_t communicators = 0;
};

/// For each rank count: few peers, half and all of them, and then communicators as well.
std::vector<ProbeRun> plan_probe(std::vector<std::int64_t> rank_counts);

/// Resident bytes that MPI holds, as means over the ranks.
struct Measurement {
  std::string mpi_library;
  system::Traffic traffic;
  double private_bytes = 0;
  double shared_bytes = 0;       ///< shared pages that a rank touched
  double node_shared_bytes = 0;  ///< on the fullest node, each page once
  /// A rank's peak by the kernel's count, less code and static data. It checks what the tracer saw.
  double kernel_bytes = 0;

  double rank_bytes() const { return private_bytes + shared_bytes; }
  double node_bytes() const { return traffic.ranks_per_node * private_bytes + node_shared_bytes; }
  /// Stacks and the allocator's slack explain a small difference.
  bool misses_memory() const { return kernel_bytes > 1.25 * rank_bytes() + 1.5 * kMiB; }
};

Measurement measure(const std::filesystem::path& trace);

}  // namespace wm::calibrate
