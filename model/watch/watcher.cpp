#include "model/watch/watcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "model/trace/archive.h"
#include "model/trace/merge/merge.h"
#include "model/trace/reader.h"

namespace wm::watch {

void fields(auto& io, Peaks& peaks) {
  io(peaks.max_bytes, peaks.min_bytes, peaks.max_rank, peaks.ranks, peaks.sum);
}

namespace {

namespace fs = std::filesystem;

constexpr double kRenewalSeconds = format::kLeaseRenewalUs / 1e6;
constexpr double kNapSeconds = 0.05;
constexpr double kSharedGapSeconds = 3;
/// A job writes no more parts a second than this for a watcher, unless it would do so without one.
constexpr double kMostWritesPerSecond = 256;
constexpr double kUsualFlushGapSeconds = 3;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// A watcher that may not write still works, at the pace at which the job writes by itself.
void renew(const fs::path& path, double flush_gap_seconds) {
  const format::Lease lease{
      static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()),
      static_cast<std::uint64_t>(1e6 * flush_gap_seconds)};
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0644);
  if (file < 0) return;
  [[maybe_unused]] const ssize_t written = write(file, &lease, sizeof lease);
  close(file);
}

}  // namespace

Watcher::Watcher(Settings settings)
    : settings_(std::move(settings)),
      has_launcher_(is_there(settings_.directory / trace::kLaunchFile)),
      job_(settings_.directory, settings_.budget),
      growth_(settings_.budget.errand_bytes()),
      brake_(settings_.pause_seconds) {}

Watcher::~Watcher() { remove_leases(); }

double Watcher::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Watcher::is_merged() const {
  return !is_there(has_launcher_ ? settings_.directory / trace::kLaunchFile : settings_.directory);
}

void Watcher::remove_leases() const {
  unlink((settings_.directory / format::kWatchLease).c_str());
  if (is_pausing_) unlink((settings_.directory / format::kPauseLease).c_str());
  // A lease that came just as the run was cleaned up has kept its directory from going.
  if (has_launcher_ && is_merged()) rmdir(settings_.directory.c_str());
}

void Watcher::keep_in_touch() {
  const bool was_pausing = std::exchange(is_pausing_, brake_.update(job_.queue_pressure(), now()));
  if (was_pausing && !is_pausing_) unlink((settings_.directory / format::kPauseLease).c_str());
  if (now() < renew_at_ || is_merged()) return;
  renew_at_ = now() + kRenewalSeconds / 2;
  const double gap = std::min(
      std::max(settings_.interval_seconds, static_cast<double>(job_.process_count()) / kMostWritesPerSecond),
      kUsualFlushGapSeconds);
  renew(settings_.directory / format::kWatchLease, gap);
  if (is_pausing_) renew(settings_.directory / format::kPauseLease, gap);
}

State Watcher::refresh(const std::function<bool()>& is_cancelled) {
  refreshed_at_ = now();
  has_launcher_ = has_launcher_ || is_there(settings_.directory / trace::kLaunchFile);
  const std::uint64_t news = job_.news();
  keep_in_touch();
  for (job_.start_round(); !is_cancelled() && job_.read_next();) keep_in_touch();
  if (now() >= count_shared_at_ && job_.process_count() > 0) {
    job_.count_shared_pages();
    count_shared_at_ = now() + std::min(now() / 2, kSharedGapSeconds);
  }
  growth_.update(job_);
  if (job_.news() != news) heard_at_ = now();
  // A script may start more after its first program has ended.
  if (is_merged() || (job_.has_ended() && !has_launcher_)) return State::ended;
  return now() > heard_at_ + settings_.patience_seconds + settings_.pause_seconds.value_or(0)
             ? State::silent
             : State::running;
}

void Watcher::rest(const std::function<bool()>& is_cancelled) {
  const double due = refreshed_at_ + settings_.interval_seconds;
  while (now() < due && !is_cancelled() && !is_merged()) {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(due - now(), kNapSeconds)));
    keep_in_touch();
    growth_.collect();
  }
}

View Watcher::view() const {
  View view = job_.view(settings_.limits);
  view.growing = growth_.growing();
  view.costs.dropped_growth = growth_.has_failed();
  view.costs.peak_bytes = own_bytes("VmHWM") + std::max(growth_.peak_bytes(), errand_peak_bytes_);
  brake_.report(view.costs);
  return view;
}

/// The parts vanish as soon as the job ends, often before their last state has been read.
void Watcher::take_peaks_from_trace(View& view) {
  Errand errand(settings_.budget.errand_bytes(), [&] {
    const trace::Reader trace(settings_.trace);
    Peaks heap;
    Peaks resident;
    std::uint64_t end_us = 0;
    for (const trace::RankSummary& rank : trace.ranks()) {
      heap.add(rank.rank, rank.peak_heap_bytes);
      resident.add(rank.rank, rank.peak_resident.total());
      end_us = std::max(end_us, rank.end_us);
    }
    trace::Encoder encoder;
    const bool is_older = view.heap.ranks > 0 && trace.run().start_unix_us + end_us < job_.first_start_us();
    if (!is_older)
      encoder(heap, resident, trace.run().ranks, trace.run().hosts.size(), static_cast<double>(end_us) / 1e6);
    return std::move(encoder).bytes();
  });
  if (const std::string peaks = errand.result().value_or(""); !peaks.empty())
    trace::Decoder{peaks}(view.heap, view.resident, view.world_size, view.node_count, view.seconds);
  errand_peak_bytes_ = errand.peak_bytes();
}

View Watcher::finish() {
  remove_leases();
  brake_.update(0, now());
  growth_.stop();
  job_.merge_the_rest();
  View last = view();
  if (!is_merged()) return last;
  take_peaks_from_trace(last);
  last.running_ranks = 0;
  last.costs = view().costs;
  return last;
}

}  // namespace wm::watch
