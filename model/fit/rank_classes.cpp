#include "model/fit/rank_classes.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace wm::fit {
namespace {

using profile::RankProfile;
using profile::RunProfile;

constexpr std::size_t kMaxSpecialGroups = 3;
constexpr double kHolderShare = 0.8;
constexpr double kOthersShare = 0.6;
constexpr double kOthersShareAtScale = 0.34;

/// The ranks that hold most of a component, if in every run they stand clear of the rest.
std::optional<std::vector<Members>> holders_of(Runs runs, std::uint32_t component) {
  std::vector<Members> holders;
  for (const RunProfile* run : runs) {
    const auto peak = [&](const RankProfile& rank) { return rank.peaks[component]; };
    const double most = peak(*std::ranges::max_element(run->rank_profiles, {}, peak));
    const bool is_largest = run->ranks == runs.back()->ranks;
    Members& members = holders.emplace_back();
    for (const RankProfile& rank : run->rank_profiles) {
      if (peak(rank) > kHolderShare * most) {
        members.push_back(&rank);
      } else if (peak(rank) > (is_largest ? kOthersShareAtScale : kOthersShare) * most) {
        return std::nullopt;
      }
    }
    if (members.empty() || (is_largest && 2 * members.size() > run->rank_profiles.size()))
      return std::nullopt;
  }
  return holders;
}

RankGroup named(Runs runs, std::vector<Members> members) {
  const auto all_are = [&](auto is) {
    for (std::size_t run = 0; run < runs.size(); ++run) {
      if (!std::ranges::all_of(members[run], [&](const RankProfile* rank) { return is(*rank, *runs[run]); }))
        return false;
    }
    return true;
  };
  const std::uint32_t first = members.back().front()->rank;
  RankGroup group{"a few special ranks", 0, {}};
  if (all_are([&](const RankProfile& rank, const RunProfile&) { return rank.rank == first; })) {
    group.name = "rank " + std::to_string(first);
  } else if (all_are(
                 [](const RankProfile& rank, const RunProfile& run) { return rank.rank + 1 == run.ranks; })) {
    group.name = "the last rank";
  } else if (all_are([](const RankProfile& rank, const RunProfile&) { return rank.first_on_node; })) {
    group.name = "the first rank of each node";
  } else if (members.back().size() > 1) {
    group.share =
        static_cast<double>(members.back().size()) / static_cast<double>(runs.back()->rank_profiles.size());
    group.name = "one rank in " + std::to_string(std::lround(1 / group.share));
  }
  group.members = std::move(members);
  return group;
}

}  // namespace

std::vector<RankGroup> find_rank_groups(Runs runs, std::span<const std::uint32_t> telling) {
  std::vector<RankGroup> groups(1);
  for (const std::uint32_t component : telling) {
    if (groups.size() > kMaxSpecialGroups) break;
    auto holders = holders_of(runs, component);
    if (!holders || std::ranges::find(groups, *holders, &RankGroup::members) != groups.end()) continue;
    groups.push_back(named(runs, std::move(*holders)));
  }

  std::vector<Members> ordinary(runs.size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const RankProfile& rank : runs[run]->rank_profiles) {
      const auto has_rank = [&](const RankGroup& group) {
        return std::ranges::count(group.members[run], &rank) > 0;
      };
      if (std::none_of(groups.begin() + 1, groups.end(), has_rank)) ordinary[run].push_back(&rank);
    }
  }
  groups.front() = {groups.size() == 1 ? "every rank" : "ordinary ranks", 1, std::move(ordinary)};
  // Where the special groups cover all ranks, the first of them stands for the ordinary ones.
  if (groups.front().members.back().empty()) groups.erase(groups.begin());
  return groups;
}

}  // namespace wm::fit
