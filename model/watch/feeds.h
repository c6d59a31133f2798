// Reads a running job's parts a little at a time, in fixed buffers. A process on this node is read from its
// live file, and any other from what it last wrote to the run's directory.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tracer/format/part.h"
#include "tracer/format/pulse.h"

namespace wm::watch {

struct Reading {
  static constexpr std::size_t kMostPulses = 64;

  format::Process process;
  std::vector<format::Pulse> pulses;
  std::uint64_t next = 0;  ///< the number of the pulse after these
  std::uint64_t lost = 0;  ///< overwritten before they were read
  bool has_more = false;
  bool has_ended = false;
};

class Feeds {
 public:
  explicit Feeds(const std::filesystem::path& directory);

  /// A process may be named twice.
  void list(const std::function<void(const std::string&)>& visit) const;

  /// Starts at pulse number `next`. Nothing if the part is gone, or cannot be read just now.
  std::optional<Reading> read(const std::string& name, std::uint64_t next) const;
  void read_segments(const std::string& name, const std::function<void(const format::Segment&)>& visit) const;

  /// The newer of the process's two files.
  std::filesystem::path path_of(const std::string& name) const;

 private:
  std::filesystem::path directory_;
  std::filesystem::path live_prefix_;
};

}  // namespace wm::watch
