#include "cli/report/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/report/figures.h"
#include "cli/report/terminal.h"

namespace wm::cli {
namespace {

constexpr int kRows = 10;
constexpr std::size_t kWidth = 64;
constexpr int kLabelWidth = 10;

}  // namespace

void print_timeline(std::span<const analysis::Extent> slices, double seconds) {
  std::vector<std::int64_t> means(kWidth);
  std::vector<std::int64_t> highest(kWidth);
  for (std::size_t slice = 0; slice < slices.size(); ++slice) {
    const std::size_t column = slice * kWidth / slices.size();
    means[column] = std::max(means[column], slices[slice].mean());
    highest[column] = std::max(highest[column], slices[slice].most);
  }
  const std::int64_t top = std::ranges::max(highest);
  for (int row = kRows; row > 0; --row) {
    const auto reaches = [&](std::int64_t bytes) {
      return bytes > 0 && static_cast<double>(bytes) >= (row - 0.5) / kRows * static_cast<double>(top);
    };
    std::string line;
    for (std::size_t column = 0; column < kWidth; ++column)
      line += reaches(means[column]) ? '#' : reaches(highest[column]) ? ':' : ' ';
    line.erase(line.find_last_not_of(' ') + 1);
    const std::string label = row % (kRows / 2) == 0 ? size_text(top * row / kRows) : "";
    fmt::print("{}{}\n", styled(fmt::format("{:>{}} |", label, kLabelWidth), Style::dim), line);
  }
  fmt::print("{}\n", styled(fmt::format("{:>{}} +{}\n{:{}}  {:<20}{:^24}{:>20}", 0, kLabelWidth,
                                        std::string(kWidth, '-'), "", kLabelWidth, "0 s",
                                        duration_text(seconds / 2), duration_text(seconds)),
                            Style::dim));
}

}  // namespace wm::cli
