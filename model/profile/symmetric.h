// How one PE used its symmetric heap.
#pragma once

#include <optional>

#include "model/trace/records.h"

namespace wm::profile {

struct SymmetricUse {
  std::int64_t reserved_bytes = 0;  ///< 0 if not seen
  std::int64_t peak_bytes = 0;      ///< requested
  std::int64_t touched_bytes = 0;   ///< the most that live blocks had in memory
  std::int64_t extent_bytes = 0;    ///< holes included
};

void fields(auto& io, SymmetricUse& use) {
  io(use.reserved_bytes, use.peak_bytes, use.touched_bytes, use.extent_bytes);
}

/// Nothing for a rank that did not start OpenSHMEM.
std::optional<SymmetricUse> symmetric_use(const trace::Definitions& definitions,
                                          const trace::RankHistory& history);

}  // namespace wm::profile
