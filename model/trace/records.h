// What a trace holds: one run, its definitions, and the history of each rank.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tracer/format/label.h"
#include "tracer/format/part.h"

namespace wm::trace {

using format::Ending;
using format::LabelKind;
using format::Space;

inline constexpr std::uint32_t kFormatVersion = 1;
inline constexpr std::uint32_t kMaxRanks = 1 << 24;
inline constexpr std::uint32_t kMaxTreeDepth = 1024;  ///< inlined calls included
inline constexpr std::uint32_t kMaxChunkBytes = 256 << 20;

using Parameters = std::map<std::string, double>;

/// A process that was recorded but is not a rank.
struct OtherProcess {
  std::string command;
  std::int64_t peak_heap_bytes = 0;
};

struct Run {
  std::vector<std::string> command;
  Parameters parameters;
  std::string program;  ///< the path of the ranks' executable
  std::string mpi_library;
  std::vector<std::string> hosts;
  std::uint32_t ranks = 0;  ///< the world's size; some may not have been recorded
  std::uint64_t start_unix_us = 0;
  int exit_status = 0;
  bool complete = false;
  bool exact = false;
  std::vector<OtherProcess> others;  ///< the largest few
  std::vector<std::string> warnings;
};

struct Module {
  std::string path;
  std::string build_id;  ///< hexadecimal
};

/// A call. One return address gives several frames where calls were inlined.
struct Frame {
  std::uint32_t module = 0;
  std::uint64_t offset = 0;
  std::string function;  ///< demangled; empty if unknown
  std::string file;
  std::uint32_t line = 0;
};

/// Node 0 is the root and has no frame. Parents come before their children.
struct Node {
  std::uint32_t parent = 0;
  std::uint32_t frame = 0;
};

struct Site {
  std::uint32_t node = 0;
  Space space = Space::heap;
  std::uint32_t label = 0;  ///< the innermost scope or typed stretch
};

/// A name from wmpredict/scopes.h. Label 0 is the root. Parents come before their children.
struct Label {
  std::uint32_t parent = 0;
  LabelKind kind = LabelKind::root;
  std::string name;
};

struct Definitions {
  std::vector<Module> modules;
  std::vector<Frame> frames;
  std::vector<Node> nodes;
  std::vector<Site> sites;
  std::vector<Label> labels{};  ///< empty if the program named nothing

  /// Innermost first.
  std::vector<const Frame*> stack_of(std::uint32_t site) const {
    std::vector<const Frame*> stack;
    for (std::uint32_t node = sites[site].node; node != 0; node = nodes[node].parent) {
      stack.push_back(&frames[nodes[node].frame]);
    }
    return stack;
  }
};

/// The resident set, without the tracer's own pages.
struct Resident {
  std::uint64_t time_us = 0;
  std::int64_t anonymous = 0;
  std::int64_t file = 0;
  std::int64_t shared = 0;
  std::int64_t total() const { return anonymous + file + shared; }
};

/// Times are microseconds since the run started.
struct RankSummary {
  std::uint32_t rank = 0;
  std::uint32_t host = 0;
  std::uint32_t threads = 1;  ///< those that compute
  Ending ending = Ending::unknown;
  bool complete = false;
  std::uint64_t start_us = 0;
  std::uint64_t end_us = 0;
  std::int64_t peak_heap_bytes = 0;
  std::uint64_t peak_heap_us = 0;
  Resident peak_resident;
  std::int64_t static_bytes = 0;  ///< written pages of data and bss; a part of the anonymous ones
  std::int64_t tracer_bytes = 0;
};

struct Change {
  std::uint32_t site = 0;
  std::int64_t bytes = 0;
};

/// A state that the rank really was in: the sum of all changes before `end`.
struct Moment {
  std::uint64_t time_us = 0;
  std::uint32_t end = 0;
};

/// Kept for the sites that have large blocks or were sampled.
struct SiteDetail {
  static constexpr std::uint32_t kWhole = 1000;
  std::uint32_t site = 0;
  std::int64_t largest_block = 0;
  std::uint32_t touched_per_mille = kWhole;  ///< of its bytes, those that were resident
  std::int64_t noise_bytes = 0;              ///< standard error from sampling
};

struct Segment {
  std::uint64_t identity = 0;  ///< the same for all ranks of a node that map it
  std::uint32_t site = 0;
  std::int64_t mapped_bytes = 0;
  std::int64_t own_resident_bytes = 0;
  std::int64_t node_resident_bytes = 0;
  bool on_disk = false;
};

struct FailedAllocation {
  std::uint64_t time_us = 0;
  std::uint32_t site = 0;
  std::uint64_t bytes = 0;
};

/// Each is the most at any one time. Blocks are those of the heap and of the symmetric heap.
struct LabelPeaks {
  std::uint32_t label = 0;
  std::uint64_t first_us = 0;
  std::int64_t inclusive_bytes = 0;
  std::int64_t exclusive_bytes = 0;
  std::int64_t pool_bytes = 0;
};

struct SymmetricHeap {
  bool exists = false;              ///< the rank started OpenSHMEM
  std::int64_t reserved_bytes = 0;  ///< 0 if not seen
  std::int64_t extent_bytes = 0;    ///< up to the end of the furthest block, holes included
};

struct RankHistory {
  std::vector<Moment> moments;
  std::vector<Change> changes;
  std::vector<SiteDetail> details;
  std::vector<Resident> resident;
  std::vector<Segment> segments;
  std::vector<FailedAllocation> failures;
  std::vector<LabelPeaks> labels{};
  SymmetricHeap symmetric{};
};

struct RankRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// Peers are world ranks that this one addressed. A rank that only receives has none of its own.
struct RankCommunication {
  std::uint32_t rank = 0;
  std::vector<RankRange> message_peers;
  std::vector<RankRange> one_sided_peers;
  std::vector<format::Objects> objects;
  std::vector<format::Collectives> collectives;
  std::uint32_t most_pending_requests = 0;
};

}  // namespace wm::trace
