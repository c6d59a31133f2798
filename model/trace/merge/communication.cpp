#include "model/trace/merge/communication.h"

#include <set>

namespace wm::trace {
namespace {

std::vector<RankRange> peer_ranges(const Part& part, bool one_sided, std::uint32_t world_size) {
  std::set<std::uint32_t> ranks;
  for (const format::Peer peer : part.peers) {
    if (peer.one_sided == one_sided && peer.rank < world_size) ranks.insert(peer.rank);
  }
  std::vector<RankRange> ranges;
  for (const std::uint32_t rank : ranks) {
    if (ranges.empty() || ranges.back().first + ranges.back().count != rank) ranges.push_back({rank, 0});
    ++ranges.back().count;
  }
  return ranges;
}

}  // namespace

RankCommunication communication_of(const Part& part, std::uint32_t rank, std::uint32_t world_size) {
  return {.rank = rank,
          .message_peers = peer_ranges(part, false, world_size),
          .one_sided_peers = peer_ranges(part, true, world_size),
          .objects = part.objects,
          .collectives = part.collectives,
          .most_pending_requests = part.process.most_pending_requests};
}

}  // namespace wm::trace
