#include "tracer/recorder/watchers.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <tuple>

#include "tracer/format/pulse.h"
#include "tracer/recorder/history.h"
#include "tracer/recorder/state.h"
#include "tracer/recorder/store.h"

namespace wm::recorder::watchers {
namespace {

using format::Pulse;
using format::Table;

constexpr std::uint64_t kWatchLeaseUs = 15'000'000;
constexpr std::uint64_t kPauseLeaseUs = 5 * format::kLeaseRenewalUs;

class LeaseReader {
 public:
  /// The first sight of a file does not count: a watcher that was killed may have left it.
  bool is_held(const char* name, std::uint64_t term_us) {
    std::array<char, sizeof store::header->directory + 16> path{};
    std::snprintf(path.data(), path.size(), "%s/%s", store::header->directory.data(), name);
    const std::uint64_t known = lease_.serial;
    const long file = syscall(SYS_openat, AT_FDCWD, path.data(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 || syscall(SYS_read, file, &lease_, sizeof lease_) != sizeof lease_) lease_ = {};
    if (file >= 0) syscall(SYS_close, file);
    if (lease_.serial != known) held_until_us_ = known != 0 && lease_.serial != 0 ? now_us() + term_us : 0;
    is_new_ = known == 0 && lease_.serial != 0;
    return now_us() < held_until_us_;
  }

  bool is_new() const { return is_new_; }
  std::uint64_t flush_gap_us() const { return lease_.flush_gap_us; }

 private:
  format::Lease lease_{};
  std::uint64_t held_until_us_ = 0;
  bool is_new_ = false;
};

constinit LeaseReader watching;
constinit LeaseReader pausing;
std::uint64_t flush_at_us = UINT64_MAX;
Pulse latest;

auto sizes_of(const Pulse& pulse) { return std::tie(pulse.heap, pulse.anonymous, pulse.file, pulse.shared); }

}  // namespace

void publish(const format::Resident& now) {
  format::Process& process = store::process();
  const format::Level heap = history::level(format::Space::heap);
  process.peak_heap_bytes = heap.peak;
  const Pulse pulse{process.pulse_count,
                    now.time_us,
                    heap.live,
                    static_cast<std::int64_t>(now.anonymous),
                    static_cast<std::int64_t>(now.file),
                    static_cast<std::int64_t>(now.shared)};
  if (sizes_of(pulse) == sizes_of(latest)) return;
  latest = pulse;
  if (!store::append(Table::pulses, pulse))
    store::records<Pulse>(Table::pulses)[pulse.number % format::kPulseRingLength] = pulse;
  std::atomic_thread_fence(std::memory_order_release);
  ++process.pulse_count;
}

bool want_flush() { return now_us() >= flush_at_us; }

void listen(bool (*rest)(std::uint64_t time_us)) {
  flush_at_us = UINT64_MAX;
  if (store::header->directory.front() == '\0') return;
  if (!watching.is_held(format::kWatchLease, kWatchLeaseUs) && !watching.is_new()) return;

  // The lock is not held while the file is read, so a file system that hangs does not hold up the program.
  for (bool is_idle = true; is_idle && pausing.is_held(format::kPauseLease, kPauseLeaseUs);) {
    const Locked locked;
    const std::uint64_t before_us = now_us();
    is_idle = rest(format::kLeaseRenewalUs);
    store::process().paused_us += now_us() - before_us;
  }
  flush_at_us = now_us() + std::clamp(watching.flush_gap_us(), format::kLeaseRenewalUs, kWatchLeaseUs);
}

}  // namespace wm::recorder::watchers
