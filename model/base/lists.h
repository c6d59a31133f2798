#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace wm {

/// The first `count` items, or all if there are fewer.
template <typename Item>
std::span<const Item> first_of(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(items.size(), count));
}

template <typename Item>
std::span<const Item> last_of(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).last(std::min(items.size(), count));
}

}  // namespace wm
