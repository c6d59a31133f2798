#include "model/fit/labels.h"

#include <algorithm>
#include <set>

#include "model/fit/projection.h"

namespace wm::fit {
namespace {

using profile::LabelName;

std::vector<LabelName> largest_labels(Runs runs) {
  std::map<LabelName, std::int64_t> sizes;
  std::set<double> rank_counts;
  for (const profile::RunProfile* run : runs) {
    if (!run->labels.empty()) rank_counts.insert(run->ranks);
    for (const auto& [name, peaks] : run->labels)
      sizes[name] = std::max(sizes[name], std::ranges::max(peaks, {}, &profile::LabelPeak::bytes).bytes);
  }
  std::vector<LabelName> names;
  for (const auto& [name, bytes] : sizes) {
    if (bytes > 0 && rank_counts.size() >= profile::kMinRankCounts) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(), [&](const LabelName& name) { return sizes[name]; });
  names.resize(std::min(names.size(), kMaxFittedLabels));
  std::ranges::sort(names);
  return names;
}

/// A run with no labels at all is of a build without them, and says nothing.
Series empty_series(Runs runs) {
  Series series;
  for (const profile::RunProfile* run : runs) series.bytes.push_back(run->labels.empty() ? NAN : 0);
  return series;
}

void add_to(Series& sum, const Series& part, double times) {
  for (std::size_t run = 0; run < sum.bytes.size(); ++run) sum.bytes[run] += times * part.bytes[run];
}

/// Its terms other than the constant; empty if there are none, or if the law is not exact.
std::string exact_shape(const Estimate& estimate) {
  std::string shape;
  for (const Summand& summand : estimate.alternatives.front().law.summands) {
    if (estimate.exact && !summand.term.factors.empty()) shape += to_text({{{summand.term, 1}}}) + ";";
  }
  return shape;
}

/// A sum would hide a small table that grows in the scatter of the rest. So the components with exact laws
/// are taken out, and fitted together only with those of the same shape.
std::vector<Series> parts_of(Runs runs, const LabelName& name, std::size_t measure, const Regress& regress) {
  const Series none = empty_series(runs);
  Series rest = none;
  std::map<std::uint32_t, Series> by_component;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto found = runs[run]->labels.find(name);
    if (found == runs[run]->labels.end()) continue;
    rest.bytes[run] = static_cast<double>(found->second[measure].bytes);
    for (const auto& [c, bytes] : found->second[measure].components)
      by_component.try_emplace(c, none).first->second.bytes[run] = static_cast<double>(bytes);
  }
  std::map<std::string, Series> by_shape;
  for (const auto& [c, series] : by_component) {
    const std::string shape = exact_shape(regress(series));
    if (shape.empty()) continue;
    add_to(by_shape.try_emplace(shape, none).first->second, series, 1);
    add_to(rest, series, -1);
  }
  std::vector<Series> parts;
  if (std::ranges::any_of(rest.bytes, [](double bytes) { return bytes > 0; })) parts.push_back(rest);
  for (const auto& [shape, series] : by_shape) parts.push_back(series);
  return parts;
}

}  // namespace

std::vector<Label> fit_labels(Runs runs, const Regress& regress) {
  std::vector<Label> labels;
  for (const LabelName& name : largest_labels(runs)) {
    Label label{name.text(), std::string(name.kind_text()), {}};
    for (std::size_t measure = 0; measure < profile::kMeasureNames.size(); ++measure) {
      for (const Series& series : parts_of(runs, name, measure, regress)) {
        Component& part =
            label.measures.emplace_back(Component{std::string(profile::kMeasureNames[measure])});
        part.estimate = regress(series);
        part.measured = series.bytes;
      }
    }
    if (!label.measures.empty()) labels.push_back(std::move(label));
  }
  return labels;
}

std::vector<ProjectedLabel> labels_at(const Model& model, const Point& point) {
  // Anchors are left out: they say nothing about a scope.
  Model view;
  view.runs = model.runs;
  view.volume = model.volume;
  view.drift = model.drift;
  const Point asked = model.with_peers(point, false);
  std::vector<ProjectedLabel> projected;
  for (const Label& label : model.labels) {
    view.components = label.measures;
    const Projection projection(view, asked, true);
    projected.push_back({label.name, label.kind, {}});
    for (std::size_t part = 0; part < label.measures.size();) {
      const std::string& measure = label.measures[part].name;
      Law law;
      Uncertain bytes;
      bool exact = true;
      for (; part < label.measures.size() && label.measures[part].name == measure; ++part) {
        law.add(projection.law_of(part));
        bytes.add(projection.bytes_of(part));
        exact &= label.measures[part].estimate.exact;
      }
      projected.back().figures.push_back({measure, describe(law), bytes.figure(), exact});
    }
  }
  return projected;
}

}  // namespace wm::fit
