#include "tracer/recorder/events.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tracer/recorder/lifecycle.h"
#include "tracer/recorder/monitor.h"
#include "tracer/recorder/store.h"

namespace wm::recorder::events {
namespace {

using format::Call;
using format::kEventRingBytes;
using format::Record;
using format::Table;

constexpr std::uint64_t kSpillBytes = kEventRingBytes / 8;
/// The rest of the ring is for the next piece, and for threads that have passed make_room() already.
constexpr std::uint64_t kWaitFromBytes = kEventRingBytes * 5 / 8;
constexpr std::uint64_t kPatienceUs = 30'000'000;
constexpr std::uint32_t kUnnumbered = ~0U;

char* ring;
constinit std::atomic<std::uint64_t> written{0};
constinit std::atomic<std::uint64_t> spilled{0};
constinit std::atomic<bool> spilling{false};
constinit std::atomic<bool> stopped{false};

std::uint64_t latest_us;
std::uint32_t latest_thread;
std::uint32_t numbered_threads;
WM_THREAD_LOCAL std::uint32_t this_thread = kUnnumbered;

/// A log with a gap would link the wrong events, so it ends at the first one that is lost.
void stop() {
  stopped = true;
  store::process().events_lost = 1;
}

[[gnu::noinline]] std::uint32_t number_this_thread() {
  return syscall(SYS_gettid) == store::process().pid ? 0 : ++numbered_threads;
}

void append(std::uint64_t time_us, Record kind, Call call, auto... numbers) {
  ++count;
  const std::uint64_t at = written.load(std::memory_order_relaxed);
  if (at + format::kMaxRecordBytes - spilled.load(std::memory_order_acquire) > kEventRingBytes) stop();
  if (stopped.load(std::memory_order_relaxed)) return;

  char* const begin = ring + at % kEventRingBytes;
  char* out = begin;
  const auto put = [&](std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
    *out++ = static_cast<char>(value);
  };
  if (this_thread != latest_thread) [[unlikely]] {
    if (this_thread == kUnnumbered) this_thread = number_this_thread();
    put(static_cast<std::uint64_t>(Record::switch_thread));
    put(latest_thread = this_thread);
  }
  const std::uint64_t before_us = std::exchange(latest_us, std::max(latest_us, time_us));
  put(static_cast<std::uint64_t>(call) << format::kRecordBits | static_cast<std::uint64_t>(kind));
  put(latest_us - before_us);
  (put(numbers), ...);

  const std::uint64_t end = at + (out - begin);
  const bool is_boundary = at / kSpillBytes != end / kSpillBytes;
  if (is_boundary && at / kEventRingBytes != end / kEventRingBytes)
    std::memcpy(ring, ring + kEventRingBytes, end % kEventRingBytes);
  written.store(end, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_release);  // A kill in between must not expose half a record.
  store::process().event_bytes = end;
  if (!is_boundary) return;
  may_be_crowded = true;
  monitor::ask_to_spill();
}

bool add_name(const char* name) {
  format::CallName entry{};
  std::strncpy(entry.data(), name, entry.size() - 1);
  return store::append(Table::calls, entry);
}

bool is_crowded() {
  const std::uint64_t done = spilled.load(std::memory_order_acquire);
  return written.load(std::memory_order_relaxed) - done > kWaitFromBytes && !stopped;
}

}  // namespace

void start() {
  store::reserve(Table::events, kEventRingBytes + format::kMaxRecordBytes);  // A record may run over the end.
  store::extent(Table::events).count = kEventRingBytes;
  ring = store::records<char>(Table::events).data();
  for (const char* name : format::kAllocatorCalls) add_name(name);
  wanted = true;
}

void wait_for_room() {
  const KeepErrno keep_errno;
  for (const std::uint64_t deadline = now_us() + kPatienceUs; is_crowded();) {
    if (now_us() >= deadline) return stop();
    if (!monitor::wait_for_spill()) spill();
  }
  may_be_crowded = false;
}

std::uint64_t time_us() {
#ifdef __x86_64__
  constexpr std::uint64_t kTicksInAboutAMicrosecond = 2000;
  static std::uint64_t read_at;
  const std::uint64_t ticks = __builtin_ia32_rdtsc();
  if (ticks - read_at < kTicksInAboutAMicrosecond) return latest_us;
  read_at = ticks;
#endif
  return now_us();
}

void allocated(std::uint64_t time_us, Call call, Block block) {
  append(time_us, Record::allocate, call, block.site(), block.bytes);
}

void reallocated(std::uint64_t time_us, const Tracked& old, std::uint64_t bytes) {
  append(time_us, Record::reallocate, Call::realloc, old.site(), count - old.event, old.bytes, bytes);
}

void released(std::uint64_t time_us, Call call, const Tracked& block) {
  append(time_us, Record::free, call, block.site(), count - block.event, block.bytes);
}

void spill() {
  if (spilling.exchange(true)) return;
  const std::uint64_t end = written.load(std::memory_order_acquire);
  for (std::uint64_t at = spilled; at < end; spilled = at) {
    const std::size_t begin = at % kEventRingBytes;
    const std::size_t length = std::min(end - at, kEventRingBytes - begin);
    if (!store::write_events({ring + begin, length}, at)) {
      stop();
      break;
    }
    at += length;
  }
  spilling = false;
}

bool Visit::enter(Function& function) {
  if (!should_record()) return false;
  const Inside guard;
  const KeepErrno keep_errno;
  make_room();
  const Locked locked;
  if (function.number == Call{}) {
    if (!add_name(function.name)) return false;
    function.number = static_cast<Call>(store::extent(Table::calls).count - 1);
  }
  append(time_us(), Record::enter, function.number);
  return true;
}

void Visit::leave(const Function& function) {
  if (!should_record()) return;
  const Inside guard;
  const KeepErrno keep_errno;
  make_room();
  const Locked locked;
  append(time_us(), Record::leave, function.number);
}

}  // namespace wm::recorder::events
