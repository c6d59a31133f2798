#pragma once

#include <filesystem>
#include <fstream>

#include "model/trace/events/block.h"

namespace wm::trace {

/// Writes the chunks of one rank's events to a file of their own, which Writer::add_events() then takes in.
/// Its memory follows the number of live allocations, and not the number of events.
class EventWriter {
 public:
  EventWriter(std::filesystem::path path, std::uint32_t rank);

  /// Sets the event's index and heap_bytes. Time must not fall.
  void add(Event& event) {
    event.index = summary_.events++;
    const std::uint64_t position = event.index % kBlockEvents;
    if (position == 0) start_block(event.time_us);
    event.heap_bytes = heap_bytes_ += event.change();
    summary_.threads = std::max(summary_.threads, event.thread + 1);
    encoder_.add(event);

    if (event.leaves_a_block()) ++blocks_.back().survivors;
    if (event.previous == kNoEvent) return;
    if (event.index - event.previous > position) {
      arrivals_.push_back({event.previous, event.index});
    } else {
      --blocks_.back().survivors;
    }
  }

  EventSummary finish();

 private:
  struct Written {
    BlockEntry entry;
    std::uint32_t survivors = 0;  ///< allocations that outlive the block
    std::uint32_t arrivals = 0;   ///< links from earlier blocks into it
  };

  void start_block(std::uint64_t time_us);
  void finish_block();
  void write_links();
  /// Returns where the chunk starts.
  std::uint64_t append(std::string_view chunk);
  void check(const std::ios& stream) const;

  std::filesystem::path path_;
  std::uint32_t rank_;
  std::ofstream file_;
  std::uint64_t size_ = 0;
  std::fstream earlier_arrivals_;
  std::vector<Link> arrivals_;
  std::vector<Written> blocks_;
  BlockEncoder encoder_;
  EventSummary summary_;
  std::int64_t heap_bytes_ = 0;
};

}  // namespace wm::trace
