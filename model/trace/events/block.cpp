#include "model/trace/events/block.h"

#include <algorithm>

namespace wm::trace {
namespace {

constexpr std::uint64_t kMaxBytes = 1ULL << 48;
constexpr std::uint64_t kMaxTimeUs = 1ULL << 52;

template <std::size_t Count>
std::array<std::string, Count> columns_of(const Chunk& chunk) {
  std::array<std::string, Count> columns;
  decode(chunk, columns);
  return columns;
}

}  // namespace

std::string BlockEncoder::finish(std::uint32_t rank) {
  thread_ = site_ = 0;
  return pack_columns(ChunkKind::events, rank,
                      std::array{calls_.take(), times_.take(), sites_.take(), sizes_.take(),
                                 distances_.take(), earlier_.take()});
}

[[gnu::flatten]] void decode_block(const Chunk& chunk, std::uint64_t first, const BlockEntry& entry,
                                   const EventBounds& bounds, std::vector<Event>& events,
                                   std::vector<std::uint16_t>& next) {
  const auto columns = columns_of<6>(chunk);
  Decoder calls(columns[0]), times(columns[1]), sites(columns[2]), sizes(columns[3]), distances(columns[4]),
      earlier(columns[5]);
  const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(bounds.events - first, kBlockEvents));
  events.resize(count);
  next.assign(count, 0);

  std::uint64_t time_us = below(entry.start_us, kMaxTimeUs);
  std::int64_t heap_bytes = below(entry.heap_bytes, kMaxBytes);
  std::uint32_t thread = 0;
  std::uint64_t site = 0;
  for (std::uint32_t position = 0; position < count; ++position) {
    std::uint64_t code = calls.number();
    if (code == BlockEncoder::kSwitchThread) {
      thread = below(calls.number(), bounds.threads);
      code = calls.number();
    }
    Event event;
    event.index = first + position;
    event.time_us = time_us = below(time_us + below(times.number(), kMaxTimeUs), kMaxTimeUs);
    event.thread = thread;
    event.call = below(code >> BlockEncoder::kKindBits, bounds.calls);
    event.kind = static_cast<EventKind>(below(code % (1 << BlockEncoder::kKindBits), kEventKindCount));

    if (event.kind == EventKind::allocate) {
      event.site = site = below(site + sites.signed_number(), bounds.sites);
    } else if (event.is_heap()) {
      const std::uint64_t distance = below(distances.number() - 1, event.index) + 1;
      event.previous = event.index - distance;
      if (distance > position) {
        event.site = below(earlier.number(), bounds.sites);
        event.old_bytes = below(earlier.number(), kMaxBytes);
      } else {
        const Event& previous = events[position - distance];
        require(previous.leaves_a_block() && std::exchange(next[position - distance], position) == 0,
                "a block is freed twice");
        event.site = previous.site;
        event.old_bytes = previous.bytes;
      }
    }
    if (event.leaves_a_block()) event.bytes = below(sizes.number(), kMaxBytes);
    event.heap_bytes = heap_bytes = below(heap_bytes + event.change(), kMaxBytes);
    events[position] = event;
  }
  require(
      std::ranges::all_of(std::array{&calls, &times, &sites, &sizes, &distances, &earlier}, &Decoder::at_end),
      "a chunk has bytes left over");
}

std::string pack_links(std::uint32_t rank, std::span<const Link> links) {
  Encoder from;
  Encoder to;
  Link last;
  for (const Link link : links) {
    from(link.from - last.from);
    to(static_cast<std::int64_t>(link.to - last.to));
    last = link;
  }
  return pack_columns(ChunkKind::event_links, rank,
                      std::array<std::string_view, 2>{from.bytes(), to.bytes()});
}

std::vector<Link> decode_links(const Chunk& chunk, std::uint64_t first, const EventBounds& bounds) {
  const auto columns = columns_of<2>(chunk);
  Decoder from(columns[0]);
  Decoder to(columns[1]);
  std::vector<Link> links;
  for (Link link; !from.at_end(); links.push_back(link)) {
    link.from += below(from.number(), bounds.events);
    link.to += to.signed_number();
    require(link.from - first < kBlockEvents && links.size() < kBlockEvents &&
                link.to >= first + kBlockEvents && link.to < bounds.events,
            "a link between events is broken");
  }
  return links;
}

}  // namespace wm::trace
