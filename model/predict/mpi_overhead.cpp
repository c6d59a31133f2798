#include "model/predict/mpi_overhead.h"

#include <fmt/core.h>

#include <cmath>

namespace wm::predict {
namespace {

constexpr double kStencilNeighbours = 26;
constexpr std::size_t kBandStream = 8;

fit::Uncertain uncertain(const system::Amount& amount, double share = 1) {
  return fit::Uncertain::between({share * amount.bytes, share * amount.low, share * amount.high},
                                 kBandStream);
}

}  // namespace

MpiOverhead estimate_mpi_overhead(const system::System& system, const Job& job) {
  const fit::Point& point = job.point;
  const double peers = std::min(point.ranks - 1, kStencilNeighbours + std::ceil(std::log2(point.ranks)));
  const double off_node = std::min(point.ranks - point.ranks_per_node, peers);
  return {
      system::estimate_transport(system, {point.ranks, point.ranks_per_node, {off_node, peers - off_node}}),
      peers,
      fmt::format(
          "Peers are not traced: each rank is assumed to talk to {:.0f}, a 3-D stencil and a reduction tree.",
          peers)};
}

void add_mpi_overhead(const MpiOverhead& overhead, fit::Footprint& footprint,
                      std::vector<fit::Share>& components) {
  const system::TransportEstimate& estimate = overhead.estimate;
  footprint.heap.add(uncertain(estimate.rank, estimate.rank_heap_bytes / std::max(estimate.rank.bytes, 1.0)));
  footprint.resident.add(uncertain(estimate.rank));
  footprint.mpi.add(uncertain(estimate.rank));
  footprint.node.add(uncertain(estimate.node));
  for (const system::Part& part : estimate.parts) {
    if (system::is_per_node(part.kind) || part.amount.bytes == 0) continue;
    components.push_back({fmt::format("MPI {}", name_of(part.kind)), Kind::mpi, fit::Pool::private_pages,
                          part.law, part.amount.bytes});
  }
}

}  // namespace wm::predict
