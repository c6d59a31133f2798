// Which places allocate most often, how many of their blocks are freed at once, and what do they never free?
// Usage: [mpirun -np N] temporaries RUN.wm
#include <wmpredict/trace.h>

namespace parallel = wm::parallel;
using namespace wm::trace;

struct Counts {
  std::uint64_t allocations = 0;
  std::uint64_t temporaries = 0;
  std::int64_t leaked_bytes = 0;
};

void fields(auto& io, Counts& counts) { io(counts.allocations, counts.temporaries, counts.leaked_bytes); }

std::map<std::uint32_t, Counts> count_by_site(const RankEvents& events) {
  std::map<std::uint32_t, Counts> sites;
  Replay()
      .on(EventKind::allocate, [&](const Event& event) { ++sites[event.site].allocations; })
      .on(EventKind::free,
          [&](const Event& event) { sites[event.site].temporaries += event.previous + 1 == event.index; })
      .forward(events);
  for (const Event& event : events.live_before(events.size())) sites[event.site].leaked_bytes += event.bytes;
  return sites;
}

int analyse(const char* path) {
  const Reader trace(path);
  const auto owners = wm::profile::attribute(std::array{&trace.definitions()});
  std::map<std::string, Counts> totals;
  parallel::map_in_order(
      trace.ranks().size(), [&](std::size_t rank) { return count_by_site(RankEvents(trace, rank)); },
      [&](std::size_t /*rank*/, const std::map<std::uint32_t, Counts>& sites) {
        for (const auto& [site, counts] : sites) {
          Counts& total = totals[owners.components[owners.component_of_site[0][site]].name];
          total.allocations += counts.allocations;
          total.temporaries += counts.temporaries;
          total.leaked_bytes += counts.leaked_bytes;
        }
      });
  if (!parallel::go_on_alone()) return 0;

  std::vector<std::pair<std::string, Counts>> rows(totals.begin(), totals.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.allocations; });
  fmt::print("allocations temporaries leaked_bytes component\n");
  for (const auto& [name, counts] : rows)
    fmt::print("{:11} {:11} {:12} {}\n", counts.allocations, counts.temporaries, counts.leaked_bytes, name);
  return 0;
}

int main(int count, char** arguments) try {
  if (count != 2) throw wm::UsageError("usage: temporaries RUN.wm");
  return parallel::run([&] { return analyse(arguments[1]); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
