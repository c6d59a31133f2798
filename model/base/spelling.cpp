#include "model/base/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/base/text.h"

namespace wm {
namespace {

std::size_t edit_distance(const std::string& from, const std::string& to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_name(std::string_view word, const std::vector<std::string>& names) {
  const std::string wanted = to_lower(word);
  // "cores_per_node" means "cores", however many edits away that is.
  const auto remoteness = [&](const std::string& name) {
    const std::string lower = to_lower(name);
    const std::size_t edits = edit_distance(wanted, lower);
    const bool overlaps = contains(wanted, lower) || contains(lower, wanted);
    return std::pair(edits > 2 && !overlaps, edits);
  };
  return names.empty() ? "" : *std::ranges::min_element(names, {}, remoteness);
}

}  // namespace wm
