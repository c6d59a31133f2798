// Shares items out between all threads of all processes, and takes the results in the order of the items.
// So an analysis gives the same answer, to the last bit, however many work on it.
#pragma once

#include <algorithm>

#include "model/trace/parallel/team.h"

namespace wm::parallel {

enum class Takers : std::uint8_t { all, leader };

namespace detail {

/// Runs `work` on this process's threads, never more than `window` items ahead of `take`.
void run_in_order(std::size_t count, std::size_t window, const std::function<void(std::size_t)>& work,
                  const std::function<void(std::size_t)>& take);

/// Whether this thread is inside a map. One within another stays on its thread.
bool is_nested();

template <typename Work, typename Take>
void map_on_threads(std::size_t count, Work work, Take take) {
  std::vector<std::optional<decltype(work(count))>> slots(4 * thread_count());
  run_in_order(
      count, slots.size(), [&](std::size_t i) { slots[i % slots.size()].emplace(work(i)); },
      [&](std::size_t i) { take(i, std::move(*slots[i % slots.size()])); });
}

}  // namespace detail

/// Calls `work(i)` for each i below `count`, on some thread of process owner_of(i), and `take(i, result)` in
/// rising order on the calling thread of each taker. `work` may run while `take` does. All processes call it.
template <typename Work, typename Take>
void map_in_order(std::size_t count, Work work, Take take, Takers takers = Takers::all) {
  const std::size_t processes = process_count();
  if (processes == 1 || detail::is_nested()) return detail::map_on_threads(count, work, take);

  using Results = std::vector<decltype(work(count))>;
  const std::size_t me = process_index();
  const std::size_t round = 256 * processes;
  for (std::size_t first = 0; first < count; first += round) {
    const std::size_t items = std::min(round, count - first);
    Results mine;
    detail::map_on_threads(
        (items + processes - 1 - me) / processes,
        [&](std::size_t i) { return work(first + i * processes + me); },
        [&](std::size_t /*i*/, auto&& result) { mine.push_back(std::forward<decltype(result)>(result)); });

    const std::string bytes = takers == Takers::leader && me == 0 ? "" : trace::encoded(mine);
    std::vector<std::string_view> outgoing(processes);
    std::fill_n(outgoing.begin(), takers == Takers::all ? processes : 1, bytes);
    outgoing[me] = {};
    std::vector<Results> results = detail::exchange_and_decode<Results>(outgoing);
    if (takers == Takers::leader && me != 0) continue;
    results[me] = std::move(mine);
    for (std::size_t i = 0; i < items; ++i)
      take(first + i, std::move(results[i % processes].at(i / processes)));
  }
}

/// The same, giving every process all results at the end.
template <typename Work>
auto map(std::size_t count, Work work) {
  std::vector<decltype(work(count))> results;
  map_in_order(count, work, [&](std::size_t /*i*/, auto&& result) {
    results.push_back(std::forward<decltype(result)>(result));
  });
  return results;
}

}  // namespace wm::parallel
