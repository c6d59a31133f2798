#pragma once

#include <array>
#include <functional>

#include "model/trace/events/rank_events.h"

namespace wm::trace {

/// Calls functions for the events of a rank, by their kind:
///
///   Replay().on(EventKind::free, [&](const Event& event) { freed += event.old_bytes; }).forward(events);
///
/// A callback may read any other event of the rank meanwhile.
class Replay {
 public:
  using Callback = std::function<void(const Event&)>;

  /// The callbacks of one kind run in the order in which they were added.
  Replay& on(EventKind kind, Callback callback);
  /// Allocations, reallocations and frees.
  Replay& on_heap(const Callback& callback);
  Replay& on_any(const Callback& callback);

  /// Both replay the events from index `first` up to, but not including, `end`.
  void forward(const RankEvents& events, std::uint64_t first = 0, std::uint64_t end = kNoEvent);
  void backward(const RankEvents& events, std::uint64_t first = 0, std::uint64_t end = kNoEvent);

  /// For callbacks: ends the replay after the present event.
  void stop() { stopped_ = true; }

 private:
  void dispatch(const Event& event) const;

  std::array<std::vector<Callback>, kEventKindCount> callbacks_;
  bool stopped_ = false;
};

}  // namespace wm::trace
