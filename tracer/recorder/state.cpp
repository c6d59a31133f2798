#include "tracer/recorder/state.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <ctime>

namespace wm::recorder {
namespace {

std::int64_t start_us;
constinit std::atomic<bool> may_warn{false};
struct stat standard_error;

/// A program may close its standard error and open a file of results in its place.
bool is_standard_error_unchanged() {
  struct stat now {};
  return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == standard_error.st_dev &&
         now.st_ino == standard_error.st_ino;
}

std::int64_t read_us(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

}  // namespace

/// It sleeps rather than yields, so that a holder of lower priority gets to run.
void wait_for_spin_lock() {
  constexpr int kTriesBeforeSleeping = 200;
  const KeepErrno keep_errno;
  for (int tries = 0; spin_lock.load(std::memory_order_relaxed) || spin_lock.exchange(true); ++tries) {
    if (tries < kTriesBeforeSleeping) continue;
    const timespec nap{0, 20'000};
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &nap, nullptr);  // Raw, so no cancellation point.
    tries = 0;
  }
}

void start_clock() { start_us = read_us(CLOCK_MONOTONIC); }

std::uint64_t now_us() { return read_us(CLOCK_MONOTONIC) - start_us; }

std::uint64_t coarse_now_us() {
  return std::max<std::int64_t>(read_us(CLOCK_MONOTONIC_COARSE) - start_us, 0);
}

void allow_warning() { may_warn = fstat(STDERR_FILENO, &standard_error) == 0; }

void warn_once(const char* what, const char* subject, int error) {
  if (!may_warn.exchange(false) || !is_standard_error_unchanged()) return;
  std::array<char, 128> buffer{};
  std::array<char, 1024> line{};
  const int length = std::snprintf(line.data(), line.size(),
                                   "wmpredict: warning: %s %.700s: %s. The program runs on unchanged.\n",
                                   what, subject, strerror_r(error, buffer.data(), buffer.size()));
  syscall(SYS_write, STDERR_FILENO, line.data(), std::min<std::size_t>(length, line.size() - 1));
}

}  // namespace wm::recorder
