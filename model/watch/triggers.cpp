#include "model/watch/triggers.h"

#include <cmath>

namespace wm::watch {
namespace {

constexpr double kCalmSeconds = 30;
constexpr double kCalmShare = 0.95;
constexpr double kPauseFrom = 0.5;
constexpr double kResumeBelow = 0.125;

}  // namespace

bool Alarm::Latch::trips(bool is_over, bool is_calm, double now) {
  if (!last_unsafe) {
    if (is_over) last_unsafe = now;
    return is_over;
  }
  if (!is_calm) last_unsafe = now;
  if (now >= *last_unsafe + kCalmSeconds) last_unsafe.reset();
  return false;
}

std::optional<Gauge> Alarm::check(const View& view, double now) {
  const double share = view.fullest ? view.fullest->share() : 0;
  const double left = view.soonest ? view.soonest->seconds_to_limit().value_or(HUGE_VAL) : HUGE_VAL;
  const bool is_full =
      full_.trips(view.fullest && share >= thresholds_.share, share < kCalmShare * thresholds_.share, now);
  const bool is_soon =
      thresholds_.seconds && soon_.trips(left <= *thresholds_.seconds, left > 2 * *thresholds_.seconds, now);
  return is_full ? view.fullest : is_soon ? view.soonest : std::nullopt;
}

bool Brake::update(double queue_pressure, double now) {
  if (since_) paused_seconds_ += now - latest_;
  latest_ = now;
  if (!timeout_ || queue_pressure < kResumeBelow) {
    since_.reset();
    is_spent_ = false;
  } else if (since_ && now >= *since_ + *timeout_) {
    since_.reset();
    is_spent_ = true;
    ++timeouts_;
  } else if (!since_ && !is_spent_ && queue_pressure >= kPauseFrom) {
    since_ = now;
    ++pauses_;
  }
  return since_.has_value();
}

void Brake::report(Costs& costs) const {
  costs.is_pausing = since_.has_value();
  costs.paused_seconds = paused_seconds_;
  costs.pauses = pauses_;
  costs.pause_timeouts = timeouts_;
}

}  // namespace wm::watch
