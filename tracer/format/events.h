// The log of events that a process keeps in exact mode. It passes through a ring in the live file, and from
// there to a file beside the part. It holds addresses, which merging turns into links between events.
//
// A record is a row of LEB128 numbers. The first is `call << 3 | kind`. Times are differences from the
// record before, and addresses are zigzagged differences.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wm::format {

inline constexpr const char* kEventLogSuffix = ".wmlog";
inline constexpr std::size_t kEventRingBytes = 2 << 20;
inline constexpr std::size_t kMaxRecordBytes = 64;

enum class Record : std::uint8_t {
  allocate,       ///< time, address, site, size
  release,        ///< time, address
  detach,         ///< address: the thread holds this block while it calls realloc
  reallocate,     ///< time, address, size: what became of the thread's detached block
  drop,           ///< time: the detached block was freed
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
