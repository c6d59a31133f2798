#pragma once

#include "model/trace/merge/part_file.h"
#include "model/trace/records.h"

namespace wm::trace {

RankCommunication communication_of(const Part& part, std::uint32_t rank, std::uint32_t world_size);

}  // namespace wm::trace
