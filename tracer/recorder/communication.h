// Keeps the summaries of a rank's communication. Call these inside a guard, without the lock.
#pragma once

#include <cstdint>

#include "tracer/format/communication.h"

namespace wm::recorder::communication {

bool start(int world_size);

void note_peer(int world_rank, bool one_sided);
/// `change` is 1 when one is made and -1 when one is freed.
void note_object(format::Shape shape, format::ObjectKind kind, int change);
/// `root` is negative if the operation has none.
void note_collective(format::Shape shape, format::Operation operation, format::Message message, int root,
                     bool in_place);
void note_pending_requests(std::uint32_t count);

}  // namespace wm::recorder::communication
