#include "model/fit/estimate.h"

namespace wm::fit {

const Law& Estimate::median_law(const Point& point) const {
  if (alternatives.size() == 1) return alternatives.front().law;
  std::vector<std::pair<double, const Alternative*>> ordered;
  ordered.reserve(alternatives.size());
  for (const Alternative& alternative : alternatives)
    ordered.emplace_back(alternative.law.at(point), &alternative);
  std::ranges::sort(ordered);
  auto median = ordered.begin();
  for (double below = 0; median + 1 != ordered.end() && (below += median->second->weight) <= 0.5;) ++median;

  // Among laws that agree here, the likeliest is the one to show.
  const Alternative* shown = median->second;
  for (const auto& [value, alternative] : ordered) {
    if (std::abs(value - median->first) <= 1e-6 * median->first && alternative->weight > shown->weight)
      shown = alternative;
  }
  return shown->law;
}

}  // namespace wm::fit
