// Shared segments, each counted once on its node however many ranks map it.
#pragma once

#include <algorithm>
#include <map>

#include "model/trace/records.h"

namespace wm::profile {

class NodeSegments {
 public:
  void add(std::uint32_t host, const std::vector<trace::Segment>& segments) {
    for (const trace::Segment& segment : segments) {
      trace::Segment& known = nodes_[host].try_emplace(segment.identity, segment).first->second;
      known.node_resident_bytes = std::max(known.node_resident_bytes, segment.node_resident_bytes);
    }
  }

  /// The most that any node has resident in segments from the sites that `counts`.
  template <typename Counts>
  std::int64_t fullest_node(Counts counts) const {
    std::int64_t most = 0;
    for (const auto& [host, segments] : nodes_) {
      std::int64_t bytes = 0;
      for (const auto& [identity, segment] : segments)
        bytes += counts(segment.site) ? segment.node_resident_bytes : 0;
      most = std::max(most, bytes);
    }
    return most;
  }

 private:
  std::map<std::uint32_t, std::map<std::uint64_t, trace::Segment>> nodes_;
};

}  // namespace wm::profile
