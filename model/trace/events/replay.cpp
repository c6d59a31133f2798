#include "model/trace/events/replay.h"

#include <algorithm>

namespace wm::trace {
namespace {

/// Copies of a callback would each have state of their own.
Replay::Callback shared_between_kinds(const Replay::Callback& callback) {
  return [one = std::make_shared<Replay::Callback>(callback)](const Event& event) { (*one)(event); };
}

}  // namespace

Replay& Replay::on(EventKind kind, Callback callback) {
  callbacks_.at(static_cast<std::size_t>(kind)).push_back(std::move(callback));
  return *this;
}

Replay& Replay::on_heap(const Callback& callback) {
  const Callback shared = shared_between_kinds(callback);
  return on(EventKind::allocate, shared).on(EventKind::reallocate, shared).on(EventKind::free, shared);
}

Replay& Replay::on_any(const Callback& callback) {
  const Callback shared = shared_between_kinds(callback);
  for (auto& callbacks : callbacks_) callbacks.push_back(shared);
  return *this;
}

void Replay::dispatch(const Event& event) const {
  for (const Callback& callback : callbacks_[static_cast<std::size_t>(event.kind)]) callback(event);
}

void Replay::forward(const RankEvents& events, std::uint64_t first, std::uint64_t end) {
  stopped_ = false;
  for (end = std::min(end, events.size()); first < end && !stopped_;) {
    const auto block = events.block_with(first);
    const std::uint64_t base = block->front().index;
    for (const std::uint64_t last = std::min(end, base + block->size()); first < last && !stopped_; ++first)
      dispatch((*block)[first - base]);
  }
}

void Replay::backward(const RankEvents& events, std::uint64_t first, std::uint64_t end) {
  stopped_ = false;
  for (end = std::min(end, events.size()); first < end && !stopped_;) {
    const auto block = events.block_with(end - 1);
    const std::uint64_t base = block->front().index;
    while (end > std::max(first, base) && !stopped_) dispatch((*block)[--end - base]);
  }
}

}  // namespace wm::trace
