#include "tracer/recorder/monitor.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "tracer/recorder/history.h"
#include "tracer/recorder/region.h"
#include "tracer/recorder/resident.h"
#include "tracer/recorder/state.h"
#include "tracer/recorder/store.h"

namespace wm::recorder::monitor {
namespace {

constexpr std::uint64_t kMinSampleGapUs = 20'000;
constexpr std::uint64_t kMaxSampleGapUs = 250'000;
constexpr std::uint64_t kFirstFlushUs = 500'000;
constexpr std::uint64_t kFlushGapUs = 3'000'000;
constexpr std::uint64_t kIdleFlushGapUs = 30'000'000;
constexpr std::uint64_t kRestPerProbeTime = 400;  // Keeps probing to a quarter of a percent.

constinit pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
bool finished;
clockid_t main_thread_clock = CLOCK_THREAD_CPUTIME_ID;

std::uint64_t cpu_us(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

void note_cpu_time() {
  format::Process& process = store::process();
  process.cpu_us = cpu_us(CLOCK_PROCESS_CPUTIME_ID);
  process.main_thread_cpu_us = std::max(process.main_thread_cpu_us, cpu_us(main_thread_clock));
  rusage children{};
  process.had_children = getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_maxrss > 0;
}

/// With a table of its own, this thread can neither take a descriptor number that the program expects nor
/// write to one that the program has reused. It keeps standard error, for its one warning.
void take_private_descriptors() {
  constexpr long kCloseRange = 436;
  constexpr unsigned kUnshare = 2;
  if (syscall(kCloseRange, 3U, ~0U, kUnshare) != 0) {
    if (unshare(CLONE_FILES) != 0) return;
    const long limit = std::min(sysconf(_SC_OPEN_MAX), 65536L);
    for (long descriptor = 3; descriptor < limit; ++descriptor) syscall(SYS_close, descriptor);
  }
  syscall(SYS_close, STDIN_FILENO);
  syscall(SYS_close, STDOUT_FILENO);
}

/// Differs whenever a flush would write something that matters.
std::uint64_t fingerprint() {
  const Locked locked;
  return mix(history::compaction_count()) + store::extent(store::header->current_changes).count +
         mix(mix(store::process().peak_resident_bytes / kMiB));
}

class Schedule {
 public:
  /// Returns false when there is nothing left to watch.
  bool tick() {
    if (!resident::sample()) return false;
    note_cpu_time();
    const std::uint64_t now = now_us();
    if (now >= next_probe_us_) {
      const std::uint64_t before = cpu_us(CLOCK_THREAD_CPUTIME_ID);
      resident::probe();
      const std::uint64_t cost = cpu_us(CLOCK_THREAD_CPUTIME_ID) - before;
      next_probe_us_ = now + std::max(std::min(now / 2, kFlushGapUs), cost * kRestPerProbeTime);
    }
    if (now >= next_flush_us_ && (fingerprint() != flushed_ || now >= next_flush_us_ + kIdleFlushGapUs)) {
      flushed_ = fingerprint();
      store::flush();
      next_flush_us_ = now_us() + kFlushGapUs;
    }
    return true;
  }

 private:
  std::uint64_t next_probe_us_ = 0;
  std::uint64_t next_flush_us_ = kFirstFlushUs;
  std::uint64_t flushed_ = 0;
};

void* run(void* /*unused*/) {
  inside = true;
  pthread_setname_np(pthread_self(), "wmpredict");
  take_private_descriptors();
  Schedule schedule;
  for (bool watching = true; watching;) {
    usleep(std::clamp(now_us() / 50, kMinSampleGapUs, kMaxSampleGapUs));
    pthread_mutex_lock(&turn);
    watching = !finished && schedule.tick();
    pthread_mutex_unlock(&turn);
  }
  return nullptr;
}

void measure_in_turn() {
  resident::sample();
  resident::probe();
  note_cpu_time();
}

}  // namespace

void start(CreateThread create_thread) {
  pthread_getcpuclockid(pthread_self(), &main_thread_clock);
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  pthread_t thread{};
  if (create_thread(&thread, nullptr, run, nullptr) == 0) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void measure() {
  // If the monitor is busy, perhaps with a slow file system, the program does not wait long.
  timespec deadline{};
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 2;
  if (pthread_mutex_timedlock(&turn, &deadline) != 0) return;
  if (!finished) measure_in_turn();
  pthread_mutex_unlock(&turn);
}

void finish() {
  pthread_mutex_lock(&turn);
  if (!finished) {
    finished = true;
    measure_in_turn();
    mode = Mode::off;
    store::flush();
    store::close();
  }
  pthread_mutex_unlock(&turn);
}

}  // namespace wm::recorder::monitor
