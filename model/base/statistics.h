#pragma once

#include <algorithm>
#include <vector>

namespace wm {

/// Of an even number of values, the mean of the middle two. There has to be at least one.
inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The least-squares line of y on x, as the means and the sums of products about them.
struct Line {
  template <typename Item, typename X, typename Y>
  Line(const std::vector<Item>& items, X x, Y y) {
    const auto count = static_cast<double>(items.size());
    for (const Item& item : items) {
      mean_x += x(item) / count;
      mean_y += y(item) / count;
    }
    for (const Item& item : items) {
      const double dx = x(item) - mean_x;
      const double dy = y(item) - mean_y;
      xx += dx * dx;
      xy += dx * dy;
      yy += dy * dy;
    }
  }

  /// Means nothing unless x varies.
  double at(double x) const { return mean_y + xy / xx * (x - mean_x); }

  double mean_x = 0;
  double mean_y = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;
};

}  // namespace wm
