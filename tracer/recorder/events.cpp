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
/// The rest of the ring is for threads that have passed make_room() already.
constexpr std::uint64_t kWaitFromBytes = kEventRingBytes * 3 / 4;
constexpr std::uint64_t kPatienceUs = 30'000'000;
constexpr std::uint32_t kUnnumbered = ~0U;

char* ring;
constinit std::atomic<std::uint64_t> written{0};
constinit std::atomic<std::uint64_t> spilled{0};
constinit std::atomic<bool> spilling{false};
constinit std::atomic<bool> stopped{false};

std::uint64_t latest_us;
std::uint64_t latest_address;
std::uint32_t latest_thread;
std::uint32_t numbered_threads;
WM_THREAD_LOCAL std::uint32_t this_thread = kUnnumbered;

/// A log with a gap would link the wrong events, so it ends at the first one that is lost.
void stop() {
  stopped = true;
  store::process().events_lost = 1;
}

class Entry {
 public:
  Entry(Record kind, Call call) {
    if (this_thread != latest_thread) [[unlikely]] {
      if (this_thread == kUnnumbered)
        this_thread = syscall(SYS_gettid) == store::process().pid ? 0 : ++numbered_threads;
      number(static_cast<std::uint64_t>(Record::switch_thread)).number(latest_thread = this_thread);
    }
    number(static_cast<std::uint64_t>(call) << format::kRecordBits | static_cast<std::uint64_t>(kind));
  }

  Entry& number(std::uint64_t value) {
    std::size_t size = size_;
    for (; value >= 0x80; value >>= 7) bytes_[size++] = static_cast<char>(value | 0x80);
    bytes_[size] = static_cast<char>(value);
    size_ = size + 1;
    return *this;
  }

  Entry& time(std::uint64_t time_us) {
    const std::uint64_t before = std::exchange(latest_us, std::max(latest_us, time_us));
    return number(latest_us - before);
  }

  Entry& address(std::uint64_t address) {
    const std::uint64_t step = address - std::exchange(latest_address, address);
    return number(step << 1 ^ (0 - (step >> 63)));
  }

  void commit() {
    if (stopped.load(std::memory_order_relaxed)) return;
    const std::uint64_t at = written.load(std::memory_order_relaxed);
    if (at + size_ - spilled.load(std::memory_order_acquire) > kEventRingBytes) return stop();
    for (std::size_t i = 0; i < size_; ++i) ring[(at + i) % kEventRingBytes] = bytes_[i];
    written.store(at + size_, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_release);  // A kill in between must not expose half a record.
    store::process().event_bytes = at + size_;
    if (at / kSpillBytes != (at + size_) / kSpillBytes) monitor::ask_to_spill();
  }

 private:
  std::array<char, format::kMaxRecordBytes> bytes_;
  std::size_t size_ = 0;
};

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
  store::reserve(Table::events, kEventRingBytes);
  store::extent(Table::events).count = kEventRingBytes;
  ring = store::records<char>(Table::events).data();
  for (const char* name : format::kAllocatorCalls) add_name(name);
  wanted = true;
}

void make_room() {
  if (!is_crowded()) return;
  const KeepErrno keep_errno;
  for (const std::uint64_t deadline = now_us() + kPatienceUs; is_crowded();) {
    if (now_us() >= deadline) return stop();
    if (!monitor::wait_for_spill()) spill();
  }
}

void allocated(std::uint64_t time_us, Call call, Block block) {
  Entry(Record::allocate, call)
      .time(time_us)
      .address(block.address)
      .number(block.site())
      .number(block.bytes)
      .commit();
}

void released(std::uint64_t time_us, Call call, Block block) {
  Entry(Record::release, call).time(time_us).address(block.address).commit();
}

void detached(Block block) { Entry(Record::detach, Call::realloc).address(block.address).commit(); }

void reallocated(std::uint64_t time_us, Block block) {
  Entry(Record::reallocate, Call::realloc).time(time_us).address(block.address).number(block.bytes).commit();
}

void dropped(std::uint64_t time_us) { Entry(Record::drop, Call::realloc).time(time_us).commit(); }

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
  Entry(Record::enter, function.number).time(now_us()).commit();
  return true;
}

void Visit::leave(const Function& function) {
  if (!should_record()) return;
  const Inside guard;
  const KeepErrno keep_errno;
  make_room();
  const Locked locked;
  Entry(Record::leave, function.number).time(now_us()).commit();
}

}  // namespace wm::recorder::events
