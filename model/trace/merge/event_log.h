// Turns the log of one process into the events of a rank.
#pragma once

#include "model/trace/events/event_writer.h"
#include "model/trace/merge/call_tree.h"

namespace wm::trace {

/// Returns false if the log ends early or is damaged. What comes before that is kept.
bool convert_log(const std::filesystem::path& log, const Part& part, const Renumbering& numbers,
                 std::uint64_t start_us, EventWriter& writer);

}  // namespace wm::trace
