// Finds memory that keeps rising until a rank's work ends, as a leak does and a set-up phase does not.
//
// The time between MPI's start and its end is cut into 16 parts. A series grows if it still rises in one of
// the last three and, over the nine parts up to there, rises in several steps, never falls by much, and
// neither levels off nor has only just begun.
#pragma once

#include "model/analysis/levels.h"
#include "model/profile/attribution.h"

namespace wm::analysis {

struct Trend {
  /// Stands for the private resident set, where it grows by more than the components explain.
  static constexpr std::uint32_t kResident = ~0U;

  std::uint32_t component = 0;
  std::int64_t bytes_per_hour = 0;
  std::uint64_t observed_us = 0;  ///< how long the rise was seen to last
};

class TrendFinder {
 public:
  /// Components of one name count as one.
  explicit TrendFinder(const profile::Attribution& attribution);

  std::vector<Trend> trends_of(const trace::RankSummary& rank, const trace::RankHistory& history,
                               const Levels& anonymous) const;

 private:
  std::vector<std::uint32_t> series_of_site_;
  std::vector<std::uint32_t> component_of_series_;  ///< but for the last series, which takes all other spaces
  std::uint32_t start_up_ = ~0U;                    ///< the series of MPI_Init
};

}  // namespace wm::analysis
