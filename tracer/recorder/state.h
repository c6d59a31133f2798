// What every part of the recorder shares: whether it is on, its lock, its clock and its one warning.
// All state is constant-initialised and has no destructor, because hooks run before and after main.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

#define WM_THREAD_LOCAL [[gnu::tls_model("initial-exec")]] constinit thread_local

namespace wm::recorder {

enum class Mode : std::uint8_t { unstarted, starting, recording, off };
inline constinit std::atomic<Mode> mode{Mode::unstarted};

/// Points to a flag that is cleared in a forked child, which shares the live file and so must not write.
inline constinit bool* is_first_process = nullptr;

inline bool is_recording() {
  return mode.load(std::memory_order_acquire) == Mode::recording && *is_first_process;
}

/// True while this thread runs the recorder or a hooked call; hooks reached meanwhile only forward.
WM_THREAD_LOCAL inline bool inside = false;

class Inside {
 public:
  Inside() : was_inside_(inside) { inside = true; }
  ~Inside() { inside = was_inside_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

 private:
  bool was_inside_;
};

class KeepErrno {
 public:
  KeepErrno() = default;
  ~KeepErrno() { errno = saved_; }
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;

 private:
  int saved_ = errno;
};

/// Guards all tables. Never held across a call to the allocator, the loader, the unwinder or MPI, nor
/// across a cancellation point. A forked child is off, so it never takes it.
inline constinit pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;

/// A hook that finds this set was called from a signal handler, and must leave the tables alone.
WM_THREAD_LOCAL inline volatile bool holds_lock = false;

/// Exact mode takes the lock for every event, so from its start it uses one that costs half as much.
inline constinit bool lock_spins = false;
inline constinit std::atomic<bool> spin_lock{false};
void wait_for_spin_lock();

inline void lock_tables() {
  holds_lock = true;
  if (!lock_spins) {
    pthread_mutex_lock(&table_mutex);
  } else if (spin_lock.exchange(true, std::memory_order_acquire)) {
    wait_for_spin_lock();
  }
}

inline void unlock_tables() {
  if (lock_spins) {
    spin_lock.store(false, std::memory_order_release);
  } else {
    pthread_mutex_unlock(&table_mutex);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  holds_lock = false;
}

class Locked {
 public:
  Locked() { lock_tables(); }
  ~Locked() { unlock_tables(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
};

/// Lets go of the lock for a while.
class Unlocked {
 public:
  Unlocked() { unlock_tables(); }
  ~Unlocked() { lock_tables(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
};

void start_clock();
/// Microseconds since the process started recording.
std::uint64_t now_us();
/// Cheaper, and up to a few milliseconds behind.
std::uint64_t coarse_now_us();

/// Without this, the process is silent.
void allow_warning();
/// Prints one line on standard error, the first time only.
void warn_once(const char* what, const char* subject, int error);

constexpr std::uint64_t mix(std::uint64_t value) { return value * 0x9e3779b97f4a7c15; }

}  // namespace wm::recorder
