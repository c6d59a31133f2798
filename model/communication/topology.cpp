#include "model/communication/topology.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace wm::communication {
namespace {

using enum Topology::Reach;
using Grid = std::array<std::int64_t, 3>;

constexpr std::array<Topology, 15> kTopologies{{
    {"3-D stencil, 6 neighbours", faces, 3, true},
    {"3-D stencil, 26 neighbours", corners, 3, true},
    {"3-D stencil with walls, 6 neighbours", faces, 3, false},
    {"3-D stencil with walls, 26 neighbours", corners, 3, false},
    {"ring", faces, 1, true},
    {"chain", faces, 1, false},
    {"2-D stencil, 4 neighbours", faces, 2, true},
    {"2-D stencil, 8 neighbours", corners, 2, true},
    {"2-D stencil with walls, 4 neighbours", faces, 2, false},
    {"2-D stencil with walls, 8 neighbours", corners, 2, false},
    {"all-to-all", lines, 1, true},
    {"pencil", lines, 2, true},
    {"hypercube", hypercube, 1, true},
    {"lines of a 3-D grid", lines, 3, true},
    {"planes of a 3-D grid", planes, 3, true},
}};

/// The lengths of the axes, the shortest first, which is the one that consecutive ranks run along.
Grid grid_for(std::int64_t ranks, int axes) {
  Grid best{ranks, 1, 1};
  if (axes == 1) return best;
  std::int64_t least = ranks + 3;
  for (std::int64_t first = 1; first * first * first <= (axes == 3 ? ranks : 1); ++first) {
    if (ranks % first != 0) continue;
    for (std::int64_t second = first; first * second * second <= ranks; ++second) {
      const std::int64_t third = ranks / first / second;
      if (first * second * third != ranks || first + second + third >= least) continue;
      least = first + second + third;
      best = {first, second, third};
    }
  }
  return best;
}

/// `neighbours` gives a rank's distinct neighbours along an axis of some length.
template <typename Neighbours>
double count_peers(const Topology& topology, std::int64_t ranks, Neighbours neighbours) {
  const Grid grid = grid_for(ranks, topology.axes);
  const auto x = static_cast<double>(grid[0]);
  const auto y = static_cast<double>(grid[1]);
  const auto z = static_cast<double>(grid[2]);
  switch (topology.reach) {
    case faces:
      return neighbours(x) + neighbours(y) + neighbours(z);
    case corners:
      return (neighbours(x) + 1) * (neighbours(y) + 1) * (neighbours(z) + 1) - 1;
    case lines:
      return x + y + z - 3;
    case planes:
      return x * y * z - (x - 1) * (y - 1) * (z - 1) - 1;
    case hypercube:
      return std::ceil(std::log2(x));
  }
  return 0;
}

void add_stencil(const Grid& grid, bool with_corners, system::PeerSet& peers) {
  for (int offset = 0; offset < 27; ++offset) {
    std::int64_t peer = 0;
    std::int64_t stride = 1;
    int moved = 0;
    for (int axis = 0, digits = offset; axis < 3; stride *= grid[axis++], digits /= 3) {
      const int step = digits % 3 - 1;
      moved += std::abs(step);
      peer += (peers.rank() / stride + step + grid[axis]) % grid[axis] * stride;
    }
    if (with_corners || moved == 1) peers.add(peer);
  }
}

}  // namespace

double Topology::most_peers(std::int64_t ranks) const {
  return count_peers(*this, ranks, [](double length) { return std::min(length - 1, 2.0); });
}

double Topology::mean_peers(std::int64_t ranks) const {
  if (periodic) return most_peers(ranks);
  return count_peers(*this, ranks, [](double length) { return 2 * (length - 1) / length; });
}

void Topology::add_peers(std::int64_t ranks, system::PeerSet& peers) const {
  using system::Pattern;
  const Grid grid = grid_for(ranks, axes);
  const auto [x, y, z] = grid;
  switch (reach) {
    case faces:
    case corners:
      return add_stencil(grid, reach == corners, peers);
    case hypercube:
      return peers.add(Pattern::exchange, {ranks});
    case lines:
      for (const system::Group line : {system::Group{x, 1}, {y, x}, {z, x * y}})
        peers.add(Pattern::all, line);
      return;
    case planes:
      for (const system::Group plane : {system::Group{x * y, 1}, {y * z, x}}) peers.add(Pattern::all, plane);
      for (std::int64_t i = 0; i < x * z; ++i) peers.add(i % x + peers.rank() / x % y * x + i / x * x * y);
      return;
  }
}

std::span<const Topology> topologies() { return kTopologies; }

const Topology* topology_called(std::string_view name) {
  const auto* found = std::ranges::find(kTopologies, name, &Topology::name);
  return found == kTopologies.end() ? nullptr : found;
}

}  // namespace wm::communication
