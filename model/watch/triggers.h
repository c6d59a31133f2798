// When to warn, and when to pause the job. Both have hysteresis. Times are seconds on any steady clock.
#pragma once

#include "model/watch/view.h"

namespace wm::watch {

struct Thresholds {
  double share = 0.9;               ///< of a limit
  std::optional<double> seconds{};  ///< until a limit
};

/// Each threshold gives one warning for the whole job, and another only after a calm spell.
class Alarm {
 public:
  explicit Alarm(Thresholds thresholds) : thresholds_(thresholds) {}

  /// The gauge that has just crossed a threshold.
  std::optional<Gauge> check(const View& view, double now);

 private:
  struct Latch {
    std::optional<double> last_unsafe;
    bool trips(bool is_over, bool is_calm, double now);
  };

  Thresholds thresholds_;
  Latch full_;
  Latch soon_;
};

/// Pauses when the queue is half full, until it is an eighth full or the time is up. After a timeout the
/// stalled rank is probably waiting for the others, so there is no new pause until the queue has drained.
class Brake {
 public:
  /// Without a timeout it never pauses.
  explicit Brake(std::optional<double> timeout_seconds) : timeout_(timeout_seconds) {}

  /// Returns whether the job should be paused.
  bool update(double queue_pressure, double now);
  void report(Costs& costs) const;

 private:
  std::optional<double> timeout_;
  std::optional<double> since_;
  bool is_spent_ = false;
  double latest_ = 0;
  double paused_seconds_ = 0;
  std::uint32_t pauses_ = 0;
  std::uint32_t timeouts_ = 0;
};

}  // namespace wm::watch
