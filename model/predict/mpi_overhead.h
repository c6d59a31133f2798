// The target system's MPI transport, which takes the place of the traced one.
#pragma once

#include "model/fit/footprint.h"
#include "model/predict/target.h"
#include "model/system/transport.h"

namespace wm::predict {

struct MpiOverhead {
  system::TransportEstimate estimate;
  double connected_peers = 0;
  std::string assumption;  ///< about the peers, in words
};

MpiOverhead estimate_mpi_overhead(const system::System& system, const Job& job);

/// Adds it to a footprint and to components that were computed without the traced transport.
void add_mpi_overhead(const MpiOverhead& overhead, fit::Footprint& footprint,
                      std::vector<fit::Share>& components);

}  // namespace wm::predict
