// What a watcher knows at one moment.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wm::watch {

/// The memory of a node or a rank, against its limit.
struct Gauge {
  std::string host;
  std::optional<std::uint32_t> rank;  ///< none for a node
  std::int64_t bytes = 0;             ///< a rank's resident set, or a node's physical memory
  std::int64_t peak_bytes = 0;
  std::int64_t heap_bytes = 0;
  std::int64_t peak_heap_bytes = 0;
  double bytes_per_second = 0;
  std::optional<double> limit;

  double share() const { return limit ? static_cast<double>(bytes) / *limit : 0; }
  std::optional<double> headroom() const {
    return limit ? std::optional(std::max(*limit - static_cast<double>(bytes), 0.0)) : std::nullopt;
  }
  /// At the present rate.
  std::optional<double> seconds_to_limit() const {
    return limit && bytes_per_second > 0 ? std::optional(headroom().value_or(0) / bytes_per_second)
                                         : std::nullopt;
  }
};

/// Over the ranks' own peaks so far.
struct Peaks {
  std::int64_t max_bytes = 0;
  std::int64_t min_bytes = 0;
  std::uint32_t max_rank = 0;
  std::uint32_t ranks = 0;
  double sum = 0;

  void add(std::uint32_t rank, std::int64_t bytes) {
    if (ranks == 0 || bytes > max_bytes || (bytes == max_bytes && rank < max_rank)) max_rank = rank;
    max_bytes = std::max(max_bytes, bytes);
    min_bytes = ranks++ == 0 ? bytes : std::min(min_bytes, bytes);
    sum += static_cast<double>(bytes);
  }
  std::int64_t mean_bytes() const { return ranks == 0 ? 0 : static_cast<std::int64_t>(sum / ranks); }
};

struct Growth {
  std::string name;
  std::string kind;
  std::uint32_t rank = 0;
  std::int64_t bytes = 0;
  double bytes_per_second = 0;
};

/// What watching has cost.
struct Costs {
  std::size_t budget_bytes = 0;
  std::size_t peak_bytes = 0;  ///< resident, errands included
  std::size_t queue_peak_bytes = 0;
  std::uint64_t samples = 0;
  std::uint64_t coarsened_samples = 0;
  double coarsest_seconds = 0;
  std::uint64_t dropped_samples = 0;
  std::uint64_t dropped_files = 0;  ///< of processes past the budget
  bool dropped_growth = false;      ///< the components could not be read within the budget
  bool is_pausing = false;
  double paused_seconds = 0;
  std::uint32_t pauses = 0;
  std::uint32_t pause_timeouts = 0;
};

struct View {
  static constexpr std::size_t kMostListed = 512;

  double seconds = 0;  ///< since the first process started
  std::uint32_t world_size = 0;
  std::uint32_t running_ranks = 0;
  std::size_t node_count = 0;
  Peaks heap;
  Peaks resident;
  std::vector<Gauge> nodes;  ///< the fullest first
  std::vector<Gauge> ranks;
  std::optional<Gauge> fullest;  ///< of all that have a limit
  std::optional<Gauge> soonest;  ///< to reach its limit
  std::vector<std::uint32_t> stalled_ranks;
  std::vector<Growth> growing;  ///< in the rank that grows fastest
  Costs costs;
};

}  // namespace wm::watch
