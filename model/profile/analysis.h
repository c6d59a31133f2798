// What one run used: its peaks over ranks, and who held the memory at a moment.
#pragma once

#include <optional>

#include "model/profile/attribution.h"
#include "model/trace/reader.h"

namespace wm::profile {

/// Over the ranks' own peaks.
struct Spread {
  std::int64_t max_bytes = 0;
  std::int64_t mean_bytes = 0;
  std::int64_t min_bytes = 0;
  std::uint32_t max_rank = 0;
};

struct Holding {
  Component component;
  std::int64_t bytes = 0;
};

struct Failure {
  std::uint32_t rank = 0;
  std::string name;
  std::uint64_t bytes = 0;
};

struct Selection {
  std::optional<std::uint32_t> rank;  ///< default: the one with the highest heap
  std::optional<double> seconds;      ///< default: its peak
};

struct Analysis {
  Spread heap;
  Spread resident;
  trace::RankSummary rank;  ///< the one that the rest describes
  double seconds = 0;
  std::int64_t heap_bytes = 0;
  std::int64_t mpi_heap_bytes = 0;
  std::vector<Holding> on_heap;        ///< largest first; they add up to heap_bytes
  std::vector<Holding> mappings;       ///< direct and shared mappings, by their resident bytes
  std::int64_t node_shared_bytes = 0;  ///< the node with the most, each page once
  std::vector<Failure> failures;       ///< of all ranks
};

Analysis analyze(const trace::Reader& trace, const Selection& selection);

}  // namespace wm::profile
