#include "model/trace/events/event_writer.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "model/base/error.h"

namespace wm::trace {

EventWriter::EventWriter(std::filesystem::path path, std::uint32_t rank)
    : path_(std::move(path)), rank_(rank) {
  // Unlinked at once, so that it leaves nothing behind, and its name is free for the real file.
  earlier_arrivals_.open(path_, std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc);
  check(earlier_arrivals_);
  std::filesystem::remove(path_);
  file_.open(path_, std::ios::binary);
  check(file_);
}

void EventWriter::check(const std::ios& stream) const {
  if (!stream)
    throw Error("cannot write {}: {}. Make room there, and merge again.", path_.string(),
                std::strerror(errno));
}

std::uint64_t EventWriter::append(std::string_view chunk) {
  check(file_.write(chunk.data(), static_cast<std::streamsize>(chunk.size())));
  return std::exchange(size_, size_ + chunk.size());
}

void EventWriter::start_block(std::uint64_t time_us) {
  if (!blocks_.empty()) finish_block();
  blocks_.push_back({{.start_us = time_us, .heap_bytes = heap_bytes_}});
}

void EventWriter::finish_block() {
  blocks_.back().entry.events_distance = append(encoder_.finish(rank_));
  blocks_.back().arrivals = arrivals_.size();
  check(earlier_arrivals_.write(reinterpret_cast<const char*>(arrivals_.data()),
                                static_cast<std::streamsize>(arrivals_.size() * sizeof(Link))));
  arrivals_.clear();
}

/// Goes backward, so that all links out of a block are known on reaching it, and only the live ones wait.
void EventWriter::write_links() {
  std::map<std::size_t, std::vector<Link>> departures;
  std::streamoff offset = earlier_arrivals_.tellp();
  for (std::size_t number = blocks_.size(); number-- > 0;) {
    Written& block = blocks_[number];
    arrivals_.resize(block.arrivals);
    const auto bytes = static_cast<std::streamsize>(arrivals_.size() * sizeof(Link));
    check(earlier_arrivals_.seekg(offset -= bytes).read(reinterpret_cast<char*>(arrivals_.data()), bytes));
    for (const Link link : arrivals_) departures[link.from / kBlockEvents].push_back(link);

    std::vector<Link> links = std::move(departures[number]);
    departures.erase(number);
    block.entry.live_until = links.size() < block.survivors ? kNoEvent : (number + 1) * kBlockEvents - 1;
    for (const Link link : links) block.entry.live_until = std::max(block.entry.live_until, link.to);
    std::ranges::sort(links, {}, &Link::from);
    if (!links.empty()) block.entry.links_distance = append(pack_links(rank_, links));
  }
}

EventSummary EventWriter::finish() {
  if (!blocks_.empty()) finish_block();
  write_links();
  std::vector<BlockEntry> index;
  for (const Written& block : blocks_) {
    BlockEntry& entry = index.emplace_back(block.entry);  // So far it has offsets from the start.
    entry.events_distance = size_ - entry.events_distance;
    if (entry.links_distance != 0) entry.links_distance = size_ - entry.links_distance;
  }
  append(pack(ChunkKind::event_index, rank_, index));
  file_.close();
  check(file_);
  return summary_;
}

}  // namespace wm::trace
