#include "model/fit/model.h"

#include "model/base/text.h"
#include "model/communication/traffic.h"

namespace wm::fit {

Point Model::with_peers(Point point, bool with_transport) const {
  if (!communication) return point;
  const std::int64_t ranks = std::llround(point.ranks);
  if (point.peers == 0) point.peers = communication->mean_peers(ranks);
  if (point.local_peers == 0 && with_transport) {
    system::MpiStack stack;
    stack.library = traced_library();
    const communication::PeerLaw* law = best_peer_law(*communication);
    const std::int64_t per_node = std::clamp<std::int64_t>(std::llround(point.ranks_per_node), 1, ranks);
    point.local_peers =
        predict_traffic(*communication, law, stack, {ranks, per_node, point.parameters}).peers.on_node;
  }
  return point;
}

system::Library Model::traced_library() const {
  return contains(mpi_library, "Open MPI") ? system::Library::openmpi : system::Library::mpich;
}

}  // namespace wm::fit
