// The log of events that a process keeps in exact mode. It passes through a ring in the live file, and from
// there to a file beside the part.
//
// A record is a row of LEB128 numbers. The first is `call << 3 | kind`. A time is the difference from the
// event before, and a distance counts the events back to the one that gave the block its old size.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wm::format {

inline constexpr const char* kEventLogSuffix = ".wmlog";
inline constexpr std::size_t kEventRingBytes = 2 << 20;
inline constexpr std::size_t kMaxRecordBytes = 64;

enum class Record : std::uint8_t {
  allocate,       ///< time, site, size
  reallocate,     ///< time, site, distance, old size, size
  free,           ///< time, site, distance, old size
  enter,          ///< time
  leave,          ///< time
  switch_thread,  ///< the number of the thread that makes the next records; at first 0, the main one
};
inline constexpr unsigned kRecordBits = 3;

/// The number of a function in the part's table of calls. The allocator's come first, and MPI's follow as
/// they are first used.
enum class Call : std::uint16_t {
  malloc,
  free,
  calloc,
  realloc,
  operator_new,
  operator_delete,
  posix_memalign,
  aligned_alloc,
  memalign,
  valloc,
  pvalloc,
};
inline constexpr std::array<const char*, 11> kAllocatorCalls{
    "malloc",         "free",          "calloc",   "realloc", "operator new", "operator delete",
    "posix_memalign", "aligned_alloc", "memalign", "valloc",  "pvalloc"};

using CallName = std::array<char, 48>;
inline constexpr std::size_t kMaxCalls = 1024;

}  // namespace wm::format
