#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

#include "model/trace/records.h"

namespace wm::trace {

/// Whether a file that starts with these bytes is a trace, perhaps a cut one.
bool looks_like_trace(std::string_view start);

/// An open .wm file. Opening checks every checksum; histories are read one rank at a time.
/// Every index in what it returns is in range. A bad file raises wm::Error.
class Reader {
 public:
  explicit Reader(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const Run& run() const { return run_; }
  const Definitions& definitions() const { return definitions_; }

  /// The recorded ranks, in rising order. Never empty.
  const std::vector<RankSummary>& ranks() const { return ranks_; }

  /// Of the ranks whose MPI calls were seen; empty if none were.
  const std::vector<RankCommunication>& communication() const { return communication_; }

  /// The history of ranks()[index].
  RankHistory history(std::size_t index) const;

 private:
  void read_chunks();

  std::filesystem::path path_;
  mutable std::ifstream file_;
  Run run_;
  Definitions definitions_;
  std::vector<RankSummary> ranks_;
  std::vector<RankCommunication> communication_;
  std::vector<std::streamoff> history_offsets_;
};

}  // namespace wm::trace
