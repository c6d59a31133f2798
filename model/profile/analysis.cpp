#include "model/profile/analysis.h"

#include <algorithm>
#include <map>

#include "model/base/error.h"
#include "model/profile/segments.h"

namespace wm::profile {
namespace {

using trace::RankSummary;
using trace::Space;

constexpr double kMicroseconds = 1e6;
constexpr std::size_t kMaxFailures = 64;

template <typename Peak>
Spread spread_of(const std::vector<RankSummary>& ranks, Peak peak) {
  const auto worst = std::ranges::max_element(ranks, {}, peak);
  double sum = 0;
  for (const RankSummary& rank : ranks) sum += static_cast<double>(peak(rank));
  return {peak(*worst), static_cast<std::int64_t>(sum / static_cast<double>(ranks.size())),
          peak(*std::ranges::min_element(ranks, {}, peak)), worst->rank};
}

std::size_t index_of_rank(const trace::Reader& trace, std::uint32_t rank) {
  const auto found = std::ranges::find(trace.ranks(), rank, &RankSummary::rank);
  if (found == trace.ranks().end()) {
    throw UsageError("{} has no rank {}. Its ranks are 0 to {}.", trace.path().string(), rank,
                     trace.ranks().back().rank);
  }
  return found - trace.ranks().begin();
}

trace::Moment fullest_moment(const trace::RankHistory& history, const trace::Definitions& definitions) {
  trace::Moment fullest;
  std::int64_t peak = -1;
  std::int64_t heap = 0;
  std::size_t next = 0;
  for (const trace::Moment& moment : history.moments) {
    for (; next < moment.end; ++next) {
      const trace::Change& change = history.changes[next];
      if (definitions.sites[change.site].space == Space::heap) heap += change.bytes;
    }
    if (heap < peak) continue;
    peak = heap;
    fullest = moment;
  }
  return fullest;
}

trace::Moment moment_at(const trace::RankHistory& history, double seconds) {
  const auto time_us = static_cast<std::uint64_t>(seconds * kMicroseconds);
  const auto after = std::ranges::upper_bound(history.moments, time_us, {}, &trace::Moment::time_us);
  return {time_us, after == history.moments.begin() ? 0 : after[-1].end};
}

/// Sums what is added under the same name.
class Holdings {
 public:
  void add(const Component& component, std::int64_t bytes) {
    by_name_.try_emplace({component.name, component.space}, Holding{component, 0}).first->second.bytes +=
        bytes;
  }

  std::vector<Holding> largest_first() const {
    std::vector<Holding> holdings;
    for (const auto& [name, holding] : by_name_) {
      if (holding.bytes > 0) holdings.push_back(holding);
    }
    std::ranges::stable_sort(holdings, std::greater(), &Holding::bytes);
    return holdings;
  }

 private:
  std::map<std::pair<std::string, Space>, Holding> by_name_;
};

void break_down(const trace::RankHistory& history, trace::Moment moment, const Attribution& attribution,
                Analysis& analysis) {
  const auto component_of = [&](std::uint32_t site) -> const Component& {
    return attribution.components[attribution.component_of_site[0][site]];
  };
  std::vector<std::int64_t> live(attribution.component_of_site[0].size());
  for (const trace::Change& change : std::span(history.changes).first(moment.end))
    live[change.site] += change.bytes;

  Holdings on_heap;
  for (std::uint32_t site = 0; site < live.size(); ++site) {
    const Component& component = component_of(site);
    if (component.space != Space::heap || live[site] == 0) continue;
    on_heap.add(component, live[site]);
    analysis.heap_bytes += live[site];
    if (component.kind == Kind::mpi) analysis.mpi_heap_bytes += live[site];
  }
  Holdings mappings;
  for (const trace::SiteDetail& detail : history.details) {
    if (component_of(detail.site).space != Space::mapped) continue;
    const double share = static_cast<double>(detail.touched_per_mille) / trace::SiteDetail::kWhole;
    mappings.add(component_of(detail.site),
                 static_cast<std::int64_t>(share * static_cast<double>(live[detail.site])));
  }
  for (const trace::Segment& segment : history.segments)
    mappings.add(component_of(segment.site), segment.own_resident_bytes);
  analysis.on_heap = on_heap.largest_first();
  analysis.mappings = mappings.largest_first();
}

}  // namespace

Analysis analyze(const trace::Reader& trace, const Selection& selection) {
  Analysis analysis;
  analysis.heap = spread_of(trace.ranks(), [](const RankSummary& rank) { return rank.peak_heap_bytes; });
  analysis.resident =
      spread_of(trace.ranks(), [](const RankSummary& rank) { return rank.peak_resident.total(); });

  const std::size_t chosen = index_of_rank(trace, selection.rank.value_or(analysis.heap.max_rank));
  analysis.rank = trace.ranks()[chosen];
  const std::uint64_t end_us = std::ranges::max(trace.ranks(), {}, &RankSummary::end_us).end_us;
  if (selection.seconds.value_or(0) * kMicroseconds > static_cast<double>(end_us)) {
    throw UsageError("{} ends after {:.3f} s. Give an earlier --time.", trace.path().string(),
                     static_cast<double>(end_us) / kMicroseconds);
  }
  const Attribution attribution = attribute(std::array{&trace.definitions()});

  NodeSegments segments;
  for (std::size_t index = 0; index < trace.ranks().size(); ++index) {
    const trace::RankHistory history = trace.history(index);
    const RankSummary& rank = trace.ranks()[index];
    segments.add(rank.host, history.segments);
    for (const trace::FailedAllocation& failure : history.failures) {
      if (analysis.failures.size() == kMaxFailures) break;
      analysis.failures.push_back(
          {rank.rank, attribution.components[attribution.component_of_site[0][failure.site]].name,
           failure.bytes});
    }
    if (index != chosen) continue;
    const trace::Moment moment = selection.seconds ? moment_at(history, *selection.seconds)
                                                   : fullest_moment(history, trace.definitions());
    analysis.seconds = static_cast<double>(moment.time_us) / kMicroseconds;
    break_down(history, moment, attribution, analysis);
  }
  analysis.node_shared_bytes = segments.fullest_node([](std::uint32_t /*site*/) { return true; });
  return analysis;
}

}  // namespace wm::profile
