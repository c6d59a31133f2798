// How a watcher's memory is shared out. Nothing else in it grows with the job.
#pragma once

#include <cstddef>

namespace wm::watch {

struct Budget {
  static constexpr std::size_t kLeastBytes = 16 << 20;
  static constexpr std::size_t kDefaultBytes = 256 << 20;
  /// Code, libraries, buffers and one view as it is printed.
  static constexpr std::size_t kProgramBytes = 12 << 20;
  /// Its entry and a node's, twice over while an errand shares their pages.
  static constexpr std::size_t kBytesPerProcess = 1536;

  std::size_t bytes = kDefaultBytes;

  std::size_t queue_bytes() const { return percent(25); }
  std::size_t most_processes() const { return percent(30) / kBytesPerProcess; }
  std::size_t errand_bytes() const { return percent(45); }
  std::size_t percent(std::size_t share) const { return (bytes - kProgramBytes) / 100 * share; }
};

}  // namespace wm::watch
