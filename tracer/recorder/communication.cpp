#include "tracer/recorder/communication.h"

#include <algorithm>
#include <array>

#include "tracer/recorder/region.h"
#include "tracer/recorder/state.h"
#include "tracer/recorder/store.h"

namespace wm::recorder::communication {
namespace {

using format::Table;

/// For each world rank, a bit for messages and a bit for one-sided access.
std::span<std::uint8_t> peer_marks;
/// The record that each operation used last, since loops repeat themselves.
std::array<std::size_t, format::kOperationCount> latest_collectives;

/// Null if the table is full.
template <typename Record, typename Matches>
Record* find_or_add(Table table, const Record& fresh, Matches matches) {
  const std::span<Record> records = store::records<Record>(table);
  if (const auto found = std::ranges::find_if(records, matches); found != records.end()) return &*found;
  return store::append(table, fresh) ? &store::records<Record>(table).back() : nullptr;
}

}  // namespace

bool start(int world_size) {
  if (world_size <= 0) return false;
  peer_marks = map_array<std::uint8_t>(world_size);
  store::process().communication_recorded = !peer_marks.empty();
  return !peer_marks.empty();
}

void note_peer(int world_rank, bool one_sided) {
  if (static_cast<std::size_t>(world_rank) >= peer_marks.size() || world_rank == store::process().rank)
    return;
  const Locked locked;
  const std::uint8_t mark = one_sided ? 2 : 1;
  if ((peer_marks[world_rank] & mark) != 0) return;
  peer_marks[world_rank] |= mark;
  store::append(Table::peers, format::Peer{static_cast<std::uint32_t>(world_rank), one_sided});
}

void note_object(format::Shape shape, format::ObjectKind kind, int change) {
  const Locked locked;
  const auto matches = [&](const format::Objects& some) { return some.shape == shape && some.kind == kind; };
  if (format::Objects* objects = find_or_add(Table::objects, format::Objects{shape, kind, 0, 0}, matches)) {
    objects->live += change;
    objects->most_live = std::max(objects->most_live, objects->live);
  }
}

void note_collective(format::Shape shape, format::Operation operation, format::Message message, int root,
                     bool in_place) {
  const Locked locked;
  const auto matches = [&](const format::Collectives& some) {
    return some.operation == operation && some.shape == shape;
  };
  const auto records = store::records<format::Collectives>(Table::collectives);
  std::size_t& latest = latest_collectives[static_cast<std::size_t>(operation)];
  if (latest >= records.size() || !matches(records[latest])) {
    const format::Collectives fresh{shape, operation, false, 0, message, message, 0};
    const format::Collectives* found = find_or_add(Table::collectives, fresh, matches);
    if (found == nullptr) return;
    latest = found - records.data();
  }
  format::Collectives& calls = records.data()[latest];
  ++calls.calls;
  calls.in_place |= in_place;
  if (message.bytes < calls.smallest.bytes) calls.smallest = message;
  if (message.bytes > calls.largest.bytes) calls.largest = message;
  if (root >= 0) calls.roots |= std::uint64_t{1} << root % 64;
}

void note_pending_requests(std::uint32_t count) {
  const Locked locked;
  store::process().most_pending_requests = std::max(store::process().most_pending_requests, count);
}

}  // namespace wm::recorder::communication
