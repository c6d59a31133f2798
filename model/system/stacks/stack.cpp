#include "model/system/stacks/stack.h"

namespace wm::system {

Part& RankMemory::part(PartKind kind) {
  const auto place = std::ranges::lower_bound(parts, kind, {}, &Part::kind);
  if (place != parts.end() && place->kind == kind) return *place;
  Part& added = *parts.emplace(place);
  added.kind = kind;
  return added;
}

void RankMemory::add_pool(PartKind kind, Pool pool) {
  part(kind).amount.add({.bytes = pool.bytes, .floor = pool.floor, .ceiling = pool.ceiling});
  part(kind).pinned_bytes += pool.bytes;
}

void RankMemory::add_heap(PartKind kind, double requested, double resident) {
  part(kind).amount.add({.bytes = resident, .floor = resident, .ceiling = resident});
  part(kind).heap_bytes += requested;
}

void RankMemory::add_peers(double count, double bytes, double pinned) {
  add_pinned(PartKind::off_node_peers, count * pinned);
  add_heap(PartKind::off_node_peers, count * (bytes - pinned));
}

}  // namespace wm::system
