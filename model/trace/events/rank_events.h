#pragma once

#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "model/trace/reader.h"

namespace wm::trace {

/// The events of one rank of an exact trace. They are read on demand, a block at a time, and at most a few
/// blocks are in memory. Use each object from one thread; the Reader, which must outlive it, may be shared.
class RankEvents {
 public:
  class Iterator;

  /// Of trace.ranks()[index]. Raises wm::Error if the trace has no events, as does reading damaged ones.
  RankEvents(const Reader& trace, std::size_t index);
  RankEvents(RankEvents&&) noexcept;
  ~RankEvents();

  std::uint64_t size() const { return size_; }

  /// Raises std::out_of_range past the end.
  Event operator[](std::uint64_t index) const {
    if (index - first_ >= current_.size()) load(index);
    return current_[index - first_];
  }

  Iterator begin() const;
  Iterator end() const;
  std::reverse_iterator<Iterator> rbegin() const;
  std::reverse_iterator<Iterator> rend() const;

  /// The index of the first event at or after this time, or size().
  std::uint64_t seek(std::uint64_t time_us) const;

  /// The index of the event that next resizes or frees the block that `event` leaves, or kNoEvent.
  /// Event::previous leads the other way.
  std::uint64_t next_of(const Event& event) const;

  /// These two follow a heap event's block through its reallocations.
  Event allocation_of(Event event) const;
  std::optional<Event> free_of(Event event) const;

  /// For each block that is live just before this event, the event that gave it its size, in order.
  /// live_before(size()) is what was never freed.
  std::vector<Event> live_before(std::uint64_t index) const;

  /// The stored block of events that holds this one. It stays valid whatever else is read meanwhile.
  std::shared_ptr<const std::vector<Event>> block_with(std::uint64_t index) const;

 private:
  class Cache;
  void load(std::uint64_t index) const;

  std::unique_ptr<Cache> cache_;
  std::uint64_t size_;
  mutable std::shared_ptr<const std::vector<Event>> block_;
  mutable std::span<const Event> current_;
  mutable std::uint64_t first_ = 0;
};

/// Gives events by value, since the block that one came from may be gone by the next step.
class RankEvents::Iterator {
 public:
  struct Arrow {
    Event event;
    const Event* operator->() const { return &event; }
  };
  using iterator_category = std::random_access_iterator_tag;
  using value_type = Event;
  using reference = Event;
  using pointer = Arrow;
  using difference_type = std::int64_t;

  Iterator() = default;
  Iterator(const RankEvents& events, std::uint64_t index) : events_(&events), index_(index) {}

  Event operator*() const { return (*events_)[index_]; }
  Arrow operator->() const { return {**this}; }
  Event operator[](difference_type steps) const { return *(*this + steps); }

  Iterator& operator+=(difference_type steps) {
    index_ += steps;
    return *this;
  }
  Iterator& operator-=(difference_type steps) { return *this += -steps; }
  Iterator& operator++() { return *this += 1; }
  Iterator& operator--() { return *this -= 1; }
  Iterator operator++(int) { return std::exchange(*this, *this + 1); }
  Iterator operator--(int) { return std::exchange(*this, *this - 1); }
  friend Iterator operator+(Iterator at, difference_type steps) { return at += steps; }
  friend Iterator operator+(difference_type steps, Iterator at) { return at += steps; }
  friend Iterator operator-(Iterator at, difference_type steps) { return at -= steps; }
  difference_type operator-(const Iterator& other) const {
    return static_cast<difference_type>(index_ - other.index_);
  }
  auto operator<=>(const Iterator&) const = default;

 private:
  const RankEvents* events_ = nullptr;
  std::uint64_t index_ = 0;
};

inline RankEvents::Iterator RankEvents::begin() const { return {*this, 0}; }
inline RankEvents::Iterator RankEvents::end() const { return {*this, size_}; }
inline std::reverse_iterator<RankEvents::Iterator> RankEvents::rbegin() const {
  return std::reverse_iterator(end());
}
inline std::reverse_iterator<RankEvents::Iterator> RankEvents::rend() const {
  return std::reverse_iterator(begin());
}

}  // namespace wm::trace
