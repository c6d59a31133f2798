// When a rank is at its peak, how much heap does its whole node hold? Each process reads only its own ranks,
// so it sends their peak events to the processes that read their neighbours.
// Usage: [mpirun -np N] node_at_peak RUN.wm
#include <wmpredict/trace.h>

namespace parallel = wm::parallel;
using namespace wm::trace;

using Peaks = std::map<std::size_t, Event>;  // By place in Reader::ranks().
using Sums = std::map<std::size_t, std::int64_t>;

std::vector<Peaks> peaks_for_each_process(const Reader& trace) {
  std::vector<Peaks> outgoing(parallel::process_count());
  for (std::size_t rank = 0; rank < trace.ranks().size(); ++rank) {
    if (!parallel::is_mine(rank)) continue;
    const RankEvents events(trace, rank);
    if (events.size() == 0) continue;
    const Event peak = std::ranges::max(events, {}, &Event::heap_bytes);
    for (std::size_t other = 0; other < trace.ranks().size(); ++other) {
      if (trace.ranks()[other].host == trace.ranks()[rank].host)
        outgoing[parallel::owner_of(other)][rank] = peak;
    }
  }
  return outgoing;
}

int analyse(const char* path) {
  const Reader trace(path);
  Peaks peaks;
  for (Peaks& received : parallel::exchange(peaks_for_each_process(trace))) peaks.merge(received);

  Sums mine;
  for (std::size_t other = 0; other < trace.ranks().size(); ++other) {
    if (!parallel::is_mine(other)) continue;
    const RankEvents events(trace, other);
    const RankSummary& summary = trace.ranks()[other];
    for (const auto& [rank, peak] : peaks) {
      if (rank == other) {
        mine[rank] += peak.heap_bytes;
      } else if (trace.ranks()[rank].host == summary.host && peak.time_us <= summary.end_us) {
        if (const std::uint64_t later = events.seek(peak.time_us + 1); later > 0)
          mine[rank] += events[later - 1].heap_bytes;
      }
    }
  }
  const Sums sums = parallel::reduce(mine, [](Sums& sum, const Sums& more) {
    for (const auto& [rank, bytes] : more) sum[rank] += bytes;
  });
  if (!parallel::go_on_alone()) return 0;

  fmt::print("rank   peak_bytes   node_bytes\n");
  for (const auto& [rank, bytes] : sums)
    fmt::print("{:4} {:12} {:12}\n", trace.ranks()[rank].rank, trace.ranks()[rank].peak_heap_bytes, bytes);
  return 0;
}

int main(int count, char** arguments) try {
  if (count != 2) throw wm::UsageError("usage: node_at_peak RUN.wm");
  return parallel::run([&] { return analyse(arguments[1]); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
