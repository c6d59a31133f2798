// What a running process and `wmpredict watch` tell each other, all through files of the run.
#pragma once

#include <cstdint>

namespace wm::format {

/// The process's memory from this time until the next pulse. A part keeps the latest ones in a ring: each
/// is at its number modulo the table's length.
struct Pulse {
  std::uint64_t number;
  std::uint64_t time_us;
  std::int64_t heap;
  std::int64_t anonymous;
  std::int64_t file;
  std::int64_t shared;
};
inline constexpr std::uint64_t kPulseRingLength = 256;

/// A request that holds only while its serial number keeps changing, so that it ends with the watcher and
/// needs no common clock.
struct Lease {
  std::uint64_t serial;
  std::uint64_t flush_gap_us;
};
inline constexpr const char* kWatchLease = "watched";
inline constexpr const char* kPauseLease = "paused";
inline constexpr std::uint64_t kLeaseRenewalUs = 200'000;

}  // namespace wm::format
