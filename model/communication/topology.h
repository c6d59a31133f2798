// The ways in which parallel programs pick their peers, on the most even process grid for a rank count.
// Their peer counts are exact at any size, so a stencil that small runs cut short is still recognised.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "model/system/peer_set.h"

namespace wm::communication {

struct Topology {
  enum class Reach : std::uint8_t {
    faces,      ///< the next rank along each axis
    corners,    ///< diagonal neighbours too
    lines,      ///< every rank along each axis
    planes,     ///< every rank that shares a coordinate
    hypercube,  ///< ranks a power of two apart
  };

  std::string_view name;
  Reach reach;
  int axes;
  bool periodic;

  double mean_peers(std::int64_t ranks) const;
  double most_peers(std::int64_t ranks) const;
  /// Adds a rank's peers as if the grid were periodic, since the fullest node of a large job is inside it.
  void add_peers(std::int64_t ranks, system::PeerSet& peers) const;
};

/// The likelier ones first.
std::span<const Topology> topologies();
/// Null if there is none of that name.
const Topology* topology_called(std::string_view name);

}  // namespace wm::communication
