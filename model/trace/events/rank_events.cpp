#include "model/trace/events/rank_events.h"

#include <algorithm>

#include "model/base/error.h"
#include "model/trace/events/block.h"

namespace wm::trace {

class RankEvents::Cache {
 public:
  struct Block {
    std::size_t number = 0;
    std::vector<Event> events;
    std::vector<std::uint16_t> next;
    std::vector<Link> links;  ///< read when first asked for
  };

  Cache(const Reader& trace, std::size_t index)
      : file_(*trace.file_),
        rank_(trace.ranks().at(index).rank),
        index_offset_(trace.event_index_offsets_[index]),
        bounds_{trace.events().ranks[index].events, trace.events().ranks[index].threads,
                trace.events().calls.size(), trace.definitions().sites.size()} {
    reading([&] {
      decode(file_.chunk_at(index_offset_, ChunkKind::event_index, rank_), entries_);
      require(entries_.size() == bounds_.events / kBlockEvents + (bounds_.events % kBlockEvents != 0) &&
                  std::ranges::is_sorted(entries_, {}, &BlockEntry::start_us),
              "an index of events is broken");
    });
  }

  const std::vector<BlockEntry>& entries() const { return entries_; }

  const std::shared_ptr<Block>& block_with(std::uint64_t index) {
    if (index >= bounds_.events) throw std::out_of_range(fmt::format("there is no event {}", index));
    const std::size_t number = index / kBlockEvents;
    auto found = std::ranges::find_if(recent_, [&](const auto& block) { return block->number == number; });
    if (found == recent_.end()) {
      recent_.push_back(read(number));
      found = recent_.end() - 1;
    }
    std::rotate(recent_.begin(), found, found + 1);
    return recent_.front();
  }

  std::uint64_t next_of(Block& block, std::uint64_t index) const {
    const std::uint64_t first = block.number * kBlockEvents;
    if (const std::uint16_t next = block.next[index - first]; next != 0) return first + next;
    const std::uint64_t distance = entries_[block.number].links_distance;
    if (distance == 0) return kNoEvent;
    if (block.links.empty()) {
      reading([&] {
        block.links = decode_links(file_.chunk_at(index_offset_ - distance, ChunkKind::event_links, rank_),
                                   first, bounds_);
      });
    }
    const auto link = std::ranges::lower_bound(block.links, index, {}, &Link::from);
    return link != block.links.end() && link->from == index ? link->to : kNoEvent;
  }

 private:
  static constexpr std::size_t kRecentBlocks = 4;

  template <typename Read>
  void reading(Read read) const {
    try {
      read();
    } catch (const Malformed& cause) {
      file_.report_damage(cause);
    }
  }

  /// Reuses the memory of the block that has to go, unless someone still holds that.
  std::shared_ptr<Block> read(std::size_t number) {
    std::shared_ptr<Block> block;
    if (recent_.size() == kRecentBlocks) {
      block = std::move(recent_.back());
      recent_.pop_back();
    }
    if (block.use_count() != 1) block = std::make_shared<Block>();
    block->number = number;
    block->links.clear();
    const BlockEntry& entry = entries_[number];
    reading([&] {
      decode_block(file_.chunk_at(index_offset_ - entry.events_distance, ChunkKind::events, rank_),
                   number * kBlockEvents, entry, bounds_, block->events, block->next);
    });
    return block;
  }

  const ChunkFile& file_;
  std::uint32_t rank_;
  std::uint64_t index_offset_;
  EventBounds bounds_;
  std::vector<BlockEntry> entries_;
  std::vector<std::shared_ptr<Block>> recent_;  ///< the latest first
};

RankEvents::RankEvents(const Reader& trace, std::size_t index) {
  if (!trace.has_events())
    throw Error("{} holds no events. Record the run with `wmpredict trace --exact`.", trace.path().string());
  cache_ = std::make_unique<Cache>(trace, index);
  size_ = trace.events().ranks[index].events;
}

RankEvents::RankEvents(RankEvents&&) noexcept = default;
RankEvents::~RankEvents() = default;

std::shared_ptr<const std::vector<Event>> RankEvents::block_with(std::uint64_t index) const {
  const auto& block = cache_->block_with(index);
  return {block, &block->events};
}

void RankEvents::load(std::uint64_t index) const {
  block_ = block_with(index);
  current_ = *block_;
  first_ = current_.front().index;
}

std::uint64_t RankEvents::seek(std::uint64_t time_us) const {
  const auto& entries = cache_->entries();
  const auto later = std::ranges::lower_bound(entries, time_us, {}, &BlockEntry::start_us);
  if (later == entries.begin()) return 0;
  const auto block = block_with((later - entries.begin() - 1) * std::uint64_t{kBlockEvents});
  return block->front().index +
         (std::ranges::lower_bound(*block, time_us, {}, &Event::time_us) - block->begin());
}

std::uint64_t RankEvents::next_of(const Event& event) const {
  return event.leaves_a_block() ? cache_->next_of(*cache_->block_with(event.index), event.index) : kNoEvent;
}

Event RankEvents::allocation_of(Event event) const {
  while (event.previous != kNoEvent) event = (*this)[event.previous];
  return event;
}

std::optional<Event> RankEvents::free_of(Event event) const {
  while (event.kind != EventKind::free) {
    const std::uint64_t next = next_of(event);
    if (next == kNoEvent) return std::nullopt;
    event = (*this)[next];
  }
  return event;
}

std::vector<Event> RankEvents::live_before(std::uint64_t index) const {
  index = std::min(index, size_);
  std::vector<Event> live;
  for (std::uint64_t first = 0; first < index; first += kBlockEvents) {
    if (cache_->entries()[first / kBlockEvents].live_until < index) continue;
    Cache::Block& block = *cache_->block_with(first);
    for (const Event& event : block.events) {
      if (event.index < index && event.leaves_a_block() && cache_->next_of(block, event.index) >= index)
        live.push_back(event);
    }
  }
  return live;
}

}  // namespace wm::trace
