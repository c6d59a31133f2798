#include "model/analysis/labels.h"

#include <algorithm>

namespace wm::analysis {
namespace {

using profile::LabelName;
using trace::LabelKind;
using Rows = std::map<LabelName, LabelRow>;

/// The place of each scope around a row, and then its own.
std::vector<std::pair<std::int64_t, std::string>> place_of(const LabelRow& row, const Rows& rows) {
  if (row.name.kind == LabelKind::phase) return {{row.first_us, ""}};
  std::vector<std::pair<std::int64_t, std::string>> place;
  LabelName outer{row.name.kind, {}};
  for (const std::string& name : row.name.path) {
    outer.path.push_back(name);
    const auto found = rows.find(outer);
    place.emplace_back(found != rows.end() ? -std::ranges::max(found->second.peak) : 0, name);
  }
  return place;
}

}  // namespace

LabelTallies tally_labels(std::uint32_t rank, const trace::RankHistory& history) {
  LabelTallies tallies;
  for (const trace::LabelPeaks& peaks : history.labels) {
    tallies[peaks.label] = {Extent::of(rank, peaks.inclusive_bytes), peaks.exclusive_bytes, peaks.pool_bytes,
                            peaks.first_us};
  }
  return tallies;
}

std::vector<LabelRow> label_rows(const trace::Definitions& definitions, const LabelTallies& tallies,
                                 const std::vector<std::int64_t>& live_by_site) {
  const std::vector<LabelName> names = profile::names_of(definitions.labels);
  std::vector<std::uint32_t> live_sites;
  for (std::uint32_t site = 0; site < live_by_site.size(); ++site) {
    if (live_by_site[site] != 0 && definitions.sites[site].label != 0) live_sites.push_back(site);
  }
  Rows rows;
  for (const auto& [label, tally] : tallies) {
    LabelRow& row = rows[names[label]] = {names[label],
                                          {},
                                          {tally.inclusive.most, tally.exclusive_bytes, tally.pool_bytes},
                                          tally.inclusive.most_rank,
                                          tally.first_us};
    if (row.name.kind == LabelKind::phase) continue;
    for (const profile::Measure measure : {profile::kInclusive, profile::kExclusive, profile::kPool}) {
      for (const std::uint32_t site : live_sites)
        row.live[measure] += profile::counts_for(definitions, site, label, measure) ? live_by_site[site] : 0;
    }
  }

  std::multimap<std::pair<LabelKind, std::vector<std::pair<std::int64_t, std::string>>>, const LabelRow*>
      order;
  for (const auto& [name, row] : rows) {
    if (!name.path.empty()) order.insert({{name.kind, place_of(row, rows)}, &row});
  }
  std::vector<LabelRow> sorted;
  for (const auto& [place, row] : order) sorted.push_back(*row);
  return sorted;
}

std::string type_of(const std::vector<trace::Label>& labels, std::uint32_t label) {
  while (label != 0 && labels[label].kind != LabelKind::typed) label = labels[label].parent;
  return label != 0 ? labels[label].name : "";
}

}  // namespace wm::analysis
