// Runs of programs that exist only as formulas, for testing the fit without a tracer.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "model/profile/profile.h"

namespace wm::test {

struct SyntheticSite {
  std::string name;
  std::function<double(double ranks, int rank)> bytes;
  int phase = kAlways;  ///< the one phase in which it is live

  static constexpr int kAlways = -1;
};

inline profile::RankProfile synthetic_rank(const std::vector<SyntheticSite>& sites, int ranks, int number) {
  profile::RankProfile rank;
  rank.rank = static_cast<std::uint32_t>(number);
  rank.first_on_node = number == 0;
  for (const SyntheticSite& site : sites) rank.peaks.push_back(site.bytes(ranks, number));
  const int last_phase = std::max(0, std::ranges::max(sites, {}, &SyntheticSite::phase).phase);
  double live = 0;
  const auto change = [&](int phase, double sign) {
    for (std::uint32_t c = 0; c < sites.size(); ++c) {
      if (sites[c].phase != phase) continue;
      rank.steps.push_back({c, sign * rank.peaks[c]});
      live += sign * rank.peaks[c];
    }
  };
  change(SyntheticSite::kAlways, 1);
  for (int phase = 0; phase <= last_phase; ++phase) {
    change(phase, 1);
    rank.moment_ends.push_back(static_cast<std::uint32_t>(rank.steps.size()));
    rank.peak_heap = rank.peak_resident = std::max(rank.peak_heap, live);
    if (phase < last_phase) change(phase, -1);
  }
  return rank;
}

/// As if traced, each run on one node.
inline profile::Profiles synthetic_traces(const std::vector<SyntheticSite>& sites,
                                          const std::vector<int>& rank_counts) {
  profile::Profiles profiles;
  profiles.program = "synthetic";
  for (const SyntheticSite& site : sites) profiles.components.push_back({site.name});
  profiles.touched.assign(sites.size(), 1);
  for (const int ranks : rank_counts) {
    profile::RunProfile& run = profiles.runs.emplace_back();
    run.source = "p" + std::to_string(ranks);
    run.ranks = run.ranks_per_node = ranks;
    for (int rank = 0; rank < ranks; ++rank) {
      run.rank_profiles.push_back(synthetic_rank(sites, ranks, rank));
      run.peak_heap = run.peak_resident = std::max(run.peak_heap, run.rank_profiles.back().peak_heap);
    }
  }
  return profiles;
}

/// Only the peaks, as a table has them.
inline profile::Profiles as_table(profile::Profiles profiles) {
  profiles.from_tables = true;
  profiles.components.clear();
  profiles.touched.clear();
  for (profile::RunProfile& run : profiles.runs) {
    run.rank_profiles.clear();
    run.peak_heap = run.ranks_per_node = 0;
  }
  return profiles;
}

}  // namespace wm::test
