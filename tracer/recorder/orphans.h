// A merge removes the live files of killed processes on its own node only. On the others, they stay until a
// later run comes by.
#pragma once

#include "tracer/format/part.h"

namespace wm::recorder {

/// Removes this user's live files whose process has gone, and whose run's directory has too.
void remove_orphans(const char* live_directory, const format::PartHeader& own);

}  // namespace wm::recorder
