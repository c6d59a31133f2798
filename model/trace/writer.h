#pragma once

#include <filesystem>

#include "model/base/files.h"
#include "model/trace/records.h"

namespace wm::trace {

enum class ChunkKind : std::uint32_t;

/// Writes a .wm file one rank at a time. Nothing appears under its name before finish().
class Writer {
 public:
  explicit Writer(const std::filesystem::path& path);

  /// Ranks must come in rising order.
  void add_rank(const RankSummary& summary, const RankHistory& history);
  void add_communication(RankCommunication rank) { communication_.push_back(std::move(rank)); }
  void finish(const Run& run, const Definitions& definitions);

 private:
  template <typename Content>
  void write_chunk(ChunkKind kind, std::uint32_t rank, const Content& content);

  AtomicFile file_;
  std::vector<RankSummary> summaries_;
  std::vector<RankCommunication> communication_;
};

}  // namespace wm::trace
