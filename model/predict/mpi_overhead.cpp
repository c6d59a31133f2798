#include "model/predict/mpi_overhead.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/base/text.h"
#include "model/base/units.h"
#include "model/communication/traffic.h"

namespace wm::predict {
namespace {

using communication::PeerLaw;
using State = system::LimitCheck::State;

constexpr double kStencilNeighbours = 26;
constexpr std::size_t kBandStream = 8;
/// Libraries hold a few MiB after start-up. One with its transport built in, traced on InfiniBand, also
/// holds tens of MiB of pools, and no stack frame tells them apart.
constexpr double kMostStartUpBytes = 12 * kMiB;

bool is_start_up(const fit::Component& component) {
  return component.kind == Kind::mpi && !component.transport &&
         (component.name == "MPI_Init" || component.name == "MPI library");
}

bool makes_communicators(const fit::Component& component) {
  constexpr std::array kCalls{"MPI_Comm_dup", "MPI_Comm_split", "MPI_Comm_create", "MPI_Cart_create",
                              "MPI_Cart_sub"};
  return component.kind == Kind::mpi &&
         std::ranges::any_of(kCalls, [&](const char* call) { return component.name.starts_with(call); });
}

double bytes_for_one_rank(const fit::Component& component, const fit::Point& smallest) {
  fit::Point alone = smallest;
  alone.ranks = alone.ranks_per_node = 1;
  alone.peers = 0;
  return std::min(component.estimate.at(alone), component.estimate.at(smallest));
}

system::Traffic traffic_for(const fit::Model& model, const Target& target, const Job& job,
                            const system::MpiStack& stack, const PeerLaw* law) {
  const fit::Point& point = job.point;
  const double per_node = std::max(point.ranks_per_node, 1.0);
  system::Traffic traffic{point.ranks, per_node, {}};
  if (model.communication) {
    traffic = predict_traffic(*model.communication, law, stack,
                              {std::llround(point.ranks), std::llround(per_node), point.parameters});
  } else {
    communication::override_peers(traffic, kStencilNeighbours + std::ceil(std::log2(point.ranks)));
  }
  if (model.symmetric_heap) communication::override_peers(traffic, point.ranks - 1);
  if (target.peers) communication::override_peers(traffic, static_cast<double>(*target.peers));
  return traffic;
}

const PeerLaw* best_law(const fit::Model& model) {
  return model.communication ? best_peer_law(*model.communication) : nullptr;
}

std::string origin_of_peers(const fit::Model& model, const Target& target) {
  if (target.peers) return "as --peers says";
  if (model.symmetric_heap) return "all, since Open MPI's OpenSHMEM connects every PE as it starts";
  if (!model.communication)
    return "assumed: a 3-D stencil and a reduction tree, as the runs show no peers. --peers sets it";
  return fmt::format("fitted as {}, with the target's collectives", model.communication->describe_peers());
}

void cover(system::Amount& amount, const system::Amount& other) {
  amount.low = std::min(amount.low, other.low);
  amount.high = std::max(amount.high, other.high);
}

void cover_other_laws(const fit::Model& model, const Target& target, const Job& job,
                      const system::System& system, MpiOverhead& overhead) {
  if (target.peers || model.symmetric_heap || !model.communication || model.communication->peers.size() < 2)
    return;
  const std::vector<PeerLaw>& laws = model.communication->peers;
  const std::int64_t ranks = std::llround(job.point.ranks);
  const auto [fewest, most] =
      std::ranges::minmax_element(laws, {}, [&](const PeerLaw& law) { return law.most(ranks); });
  for (const PeerLaw* law : {&*fewest, &*most}) {
    if (law == &laws.front()) continue;
    const system::TransportEstimate other =
        estimate_transport(system, traffic_for(model, target, job, system.mpi, law), target.settings);
    cover(overhead.estimate.rank, other.rank);
    cover(overhead.estimate.node, other.node);
    overhead.may_break_limit |= other.has_limit(State::broken);
  }
  if (most->most(ranks) > 10 * fewest->most(ranks)) {
    overhead.warnings.push_back(
        fmt::format("The runs leave a rank's own peers anywhere from {} to {}. A run at {} would tell more, "
                    "or give --peers.",
                    format_count(fewest->most(ranks)), format_count(most->most(ranks)),
                    counted(std::max(32.0, 2 * model.runs.back().point.ranks), "rank")));
  }
}

void add_growth(const fit::Model& model, const Target& target, const system::System& system, Job job,
                MpiOverhead& overhead) {
  job.point.ranks *= 2;
  const system::Traffic traffic = traffic_for(model, target, job, system.mpi, best_law(model));
  for (const system::Part& part : estimate_transport(system, traffic, target.settings).parts)
    overhead.growth.at(static_cast<std::size_t>(part.kind)) += part.amount.bytes;
  for (const system::Part& part : overhead.estimate.parts)
    overhead.growth.at(static_cast<std::size_t>(part.kind)) -= part.amount.bytes;
}

fit::Uncertain uncertain(const system::Amount& amount, double share = 1) {
  return fit::Uncertain::between({share * amount.bytes, share * amount.low, share * amount.high},
                                 kBandStream);
}

}  // namespace

MpiOverhead estimate_mpi_overhead(const fit::Model& model, const Target& target, const system::System& system,
                                  const Job& job) {
  const system::Traffic traffic = traffic_for(model, target, job, system.mpi, best_law(model));
  MpiOverhead overhead;
  overhead.estimate = estimate_transport(system, traffic, target.settings);
  overhead.peers = traffic.peers;
  overhead.assumption = origin_of_peers(model, target);
  cover_other_laws(model, target, job, system, overhead);
  add_growth(model, target, system, job, overhead);
  return overhead;
}

std::optional<double> peers_as_traced(const fit::Model& model, const Target& target, const Job& job) {
  if (!model.communication && !model.symmetric_heap && !target.peers) return std::nullopt;
  system::MpiStack stack;
  stack.library = model.traced_library();
  return traffic_for(model, target, job, stack, best_law(model)).peers.total();
}

fit::Model without_replaced_mpi(fit::Model model, const system::System& system) {
  const fit::Point& smallest = model.runs.front().point;
  double start_up = 0;
  const fit::RankClass& ordinary = model.classes.front();
  fit::ComponentList held = ordinary.phases.front().components;
  held.insert(held.end(), ordinary.overheads.begin(), ordinary.overheads.end());
  for (const std::size_t c : held) {
    const fit::Component& component = model.components[c];
    if (is_start_up(component)) start_up += component.touched * bytes_for_one_rank(component, smallest);
  }
  const double kept_share = std::min(1.0, kMostStartUpBytes / std::max(start_up, 1.0));
  for (fit::Component& component : model.components) {
    if (component.pool == fit::Pool::symmetric) component.touched = 0;  // The whole heap is added instead.
    // A calibration measured the library's start-up along with its transport.
    if (makes_communicators(component) || (is_start_up(component) && system.calibration)) {
      component.transport = true;
    } else if (is_start_up(component)) {
      const double bytes = kept_share * bytes_for_one_rank(component, smallest);
      component.estimate.staircase = {};
      component.estimate.alternatives = {{1, {{{{}, bytes}}}}};
    }
  }
  return model;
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
    // Components give requested bytes for the heap, so a table that is barely touched shows in full.
    const bool on_heap = part.heap_bytes >= part.amount.bytes;
    const double bytes = on_heap ? part.heap_bytes : part.amount.bytes;
    const fit::Pool elsewhere =
        part.kind == system::PartKind::shared_memory ? fit::Pool::shared : fit::Pool::private_pages;
    components.push_back({fmt::format("MPI {}", name_of(part.kind)), Kind::mpi,
                          on_heap ? fit::Pool::heap : elsewhere, part.law, bytes,
                          overhead.growth.at(static_cast<std::size_t>(part.kind))});
  }
}

}  // namespace wm::predict
