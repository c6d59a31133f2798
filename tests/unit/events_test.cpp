// The reader library against a plain list of the same events, and the ordered map on threads.
#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <numeric>
#include <random>

#include "model/base/error.h"
#include "model/trace/events/event_writer.h"
#include "model/trace/events/replay.h"
#include "model/trace/parallel/map.h"
#include "model/trace/writer.h"
#include "tests/fuzz/trace_fuzzer.h"

namespace wm::trace {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

static_assert(std::random_access_iterator<RankEvents::Iterator>);

constexpr std::uint32_t kSites = 5;
constexpr const char* kFixture = WM_SOURCE_DIR "/tests/fixtures/traces/format-1-events.wm";

/// `draw(n)` gives a number below n.
std::vector<Event> make_events(std::size_t count, const std::function<std::uint64_t(std::uint64_t)>& draw) {
  std::vector<Event> events;
  std::vector<std::uint64_t> live;
  for (Event last; events.size() < count; last = events.back()) {
    Event event{.index = events.size(), .time_us = last.time_us + draw(4) / 2 * draw(300)};
    event.thread = draw(9) == 0 ? draw(3) : last.thread;
    constexpr std::array kKinds{EventKind::allocate, EventKind::allocate, EventKind::reallocate,
                                EventKind::enter,    EventKind::free,     EventKind::free,
                                EventKind::leave,    EventKind::allocate};
    event.kind = live.empty() ? EventKind::allocate : kKinds[draw(kKinds.size())];
    event.call = static_cast<std::uint16_t>(event.kind);
    if (event.kind == EventKind::allocate) {
      event.site = draw(kSites);
    } else if (event.is_heap()) {
      // Most blocks die young, and a few at any age.
      if (draw(50) == 0) std::swap(live.back(), live[draw(live.size())]);
      event.previous = live.back();
      live.pop_back();
      event.site = events[event.previous].site;
      event.old_bytes = events[event.previous].bytes;
    }
    if (event.leaves_a_block()) {
      event.bytes = static_cast<std::int64_t>(draw(1000) << (draw(100) == 0 ? 24 : 0));
      live.push_back(event.index);
    }
    event.heap_bytes = last.heap_bytes + event.change();
    events.push_back(event);
  }
  return events;
}

std::vector<Event> random_events(std::size_t count) {
  std::mt19937_64 random(count);
  return make_events(count, [&](std::uint64_t bound) { return random() % bound; });
}

/// What the fixture holds. They repeat, so that it is small.
std::vector<Event> regular_events() {
  std::uint64_t draws = 0;
  return make_events(kBlockEvents + 500, [&](std::uint64_t bound) {
    return (++draws % 211 * 0x9e3779b97f4a7c15 >> 40) % (bound > 1000 ? 7 : bound);
  });
}

class Events : public ::testing::Test {
 protected:
  ~Events() override { fs::remove(path_); }

  const fs::path& write(std::vector<Event> events) const {
    const fs::path chunks = path_.string() + ".events";
    EventWriter event_writer(chunks, 0);
    for (Event& event : events) event_writer.add(event);
    trace::Run run;
    run.ranks = 1;
    run.hosts = {"host"};
    Definitions definitions;
    definitions.nodes.resize(1);
    definitions.sites.resize(kSites);
    Writer writer(path_);
    writer.add_rank({}, {});
    writer.add_events(event_writer.finish(), chunks);
    writer.name_calls({"malloc", "realloc", "free", "MPI_Send", "MPI_Recv"});
    writer.finish(run, definitions);
    return path_;
  }

 private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("wmpredict-events-{}.wm", getpid());
};

std::vector<std::uint64_t> next_events(const std::vector<Event>& events) {
  std::vector<std::uint64_t> next(events.size(), kNoEvent);
  for (const Event& event : events) {
    if (event.previous != kNoEvent) next[event.previous] = event.index;
  }
  return next;
}

void expect_same(const RankEvents& events, const std::vector<Event>& expected) {
  EXPECT_TRUE(std::equal(events.begin(), events.end(), expected.begin(), expected.end()));
  EXPECT_TRUE(std::equal(events.rbegin(), events.rend(), expected.rbegin(), expected.rend()));
  const std::vector<std::uint64_t> next = next_events(expected);
  for (const Event& event : expected) ASSERT_EQ(events.next_of(event), next[event.index]) << event.index;
}

TEST_F(Events, ReadBackInBothDirectionsWithTheirLinks) {
  for (const std::size_t count : {0U, 1U, kBlockEvents, kBlockEvents + 1, 5 * kBlockEvents + 77}) {
    const std::vector<Event> expected = random_events(count);
    const Reader reader(write(expected));
    const RankEvents events(reader, 0);
    expect_same(events, expected);
    EXPECT_THROW(events[count], std::out_of_range);
  }
}

TEST_F(Events, VersionOneStaysReadable) {
  const Reader reader(kFixture);
  expect_same({reader, 0}, regular_events());
  EXPECT_EQ(reader.events().calls.at(3), "MPI_Send");
  EXPECT_EQ(reader.events().ranks.at(0).threads, 3);
}

TEST_F(Events, SeekingFindsTheFirstEventOfATime) {
  std::vector<Event> expected = random_events(3 * kBlockEvents);
  const std::uint64_t shared_us = expected[kBlockEvents - 9].time_us;  // One time spans a whole block.
  for (std::size_t i = kBlockEvents - 9; i < 2 * kBlockEvents + 9; ++i) expected[i].time_us = shared_us;
  const Reader reader(write(expected));
  const RankEvents events(reader, 0);
  std::vector<std::uint64_t> times{0, shared_us, shared_us + 1, expected.back().time_us,
                                   expected.back().time_us + 1};
  for (std::uint64_t time_us = 0; time_us < expected.back().time_us; time_us += 99'991)
    times.push_back(time_us);
  for (const std::uint64_t time_us : times)
    EXPECT_EQ(events.seek(time_us),
              std::ranges::lower_bound(expected, time_us, {}, &Event::time_us) - expected.begin());
}

TEST_F(Events, TheLiveSetIsWhatWasAllocatedAndNotYetFreed) {
  std::vector<Event> expected = random_events(2 * kBlockEvents + 5000);
  const std::vector<std::uint64_t> next = next_events(expected);
  const Reader reader(write(expected));
  const RankEvents events(reader, 0);
  for (const std::uint64_t at :
       {0U, 1U, kBlockEvents - 1, kBlockEvents, kBlockEvents + 1, 2 * kBlockEvents + 5000}) {
    std::vector<Event> live;
    std::copy_if(expected.begin(), expected.begin() + at, std::back_inserter(live),
                 [&](const Event& event) { return event.leaves_a_block() && next[event.index] >= at; });
    EXPECT_TRUE(events.live_before(at) == live) << at;
  }
  for (const Event& event : expected) {
    if (event.kind != EventKind::free || event.index % 97 != 0) continue;
    const Event allocation = events.allocation_of(event);
    ASSERT_EQ(allocation.kind, EventKind::allocate);
    ASSERT_TRUE(events.free_of(allocation) == event);
  }
  EXPECT_FALSE(events.free_of(events.live_before(events.size()).at(0)));
}

TEST_F(Events, ABlockIsLiveUntilItsLastAllocationEnds) {
  std::vector<Event> expected(2 * kBlockEvents, Event{.kind = EventKind::enter});
  expected[5] = {.bytes = 8};
  expected[kBlockEvents + 7] = {.previous = 5, .old_bytes = 8, .kind = EventKind::free};
  const Reader reader(write(expected));
  const RankEvents events(reader, 0);
  EXPECT_EQ(events.live_before(kBlockEvents + 7).size(), 1);
  EXPECT_EQ(events.live_before(kBlockEvents + 8).size(), 0);
}

TEST_F(Events, ReplayCallsByKindInEitherDirection) {
  const std::vector<Event> expected = random_events(5 * kBlockEvents);
  const Reader reader(write(expected));
  const RankEvents events(reader, 0);
  constexpr std::uint64_t kFirst = kBlockEvents - 100;
  constexpr std::uint64_t kEnd = kBlockEvents + 100;
  std::vector<Event> frees;
  std::copy_if(&expected[kFirst], &expected[kEnd], std::back_inserter(frees),
               [](const Event& event) { return event.kind == EventKind::free; });

  std::vector<Event> seen;
  Replay replay;
  replay.on(EventKind::free, [&](const Event& event) {
    // Reading elsewhere pushes the block that is being replayed out of the cache.
    for (std::uint64_t block = 0; block < 5 && seen.empty(); ++block) events[block * kBlockEvents];
    seen.push_back(event);
  });
  replay.forward(events, kFirst, kEnd);
  EXPECT_TRUE(std::exchange(seen, {}) == frees);
  replay.backward(events, kFirst, kEnd);
  EXPECT_TRUE(std::equal(seen.rbegin(), seen.rend(), frees.begin(), frees.end()));

  std::int64_t heap = 0;
  Replay().on_heap([&](const Event& event) { heap += event.change(); }).forward(events);
  EXPECT_EQ(heap, expected.back().heap_bytes);

  std::uint64_t last = 0;
  Replay counting;
  counting.on_any([&, calls = 0](const Event& event) mutable {
    last = event.index;
    if (++calls == 30) counting.stop();
  });
  counting.backward(events);
  EXPECT_EQ(last, expected.size() - 30);
}

TEST_F(Events, DamageAndAbsenceAreNamed) {
  const std::string whole = read_file(write(random_events(200)), kMaxChunkBytes);
  ASSERT_EQ(test::error_from_reading(whole), "");
  for (std::size_t at = sizeof(FileHeader); at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    EXPECT_THAT(test::error_from_reading(changed), HasSubstr("is damaged")) << at;
  }

  std::vector<Event> twice{{.bytes = 8}, {.bytes = 8}};
  twice.resize(4, {.previous = 0, .old_bytes = 8, .kind = EventKind::free});
  EXPECT_THAT(test::error_from_reading(read_file(write(twice), kMaxChunkBytes)), HasSubstr("freed twice"));
  EXPECT_THAT(test::error_from_reading(read_file(write({{.site = kSites}}), kMaxChunkBytes)),
              HasSubstr("event is broken"));

  const Reader sampled(WM_SOURCE_DIR "/tests/fixtures/traces/format-1.wm");
  EXPECT_THAT([&] { RankEvents(sampled, 0); }, ThrowsMessage<Error>(HasSubstr("--exact")));
}

void on_threads(std::size_t threads, const std::function<void()>& body) {
  parallel::run([&] { return body(), 0; }, {.threads = threads});
}

TEST(ParallelMap, TakesResultsInOrderAndNeverRunsFarAhead) {
  for (const std::size_t threads : {1, 2, 7}) {
    on_threads(threads, [&] {
      std::atomic<std::size_t> started = 0;
      std::size_t taken = 0;
      parallel::map_in_order(
          500,
          [&](std::size_t i) {
            ++started;
            return parallel::map(3, [&](std::size_t j) { return i * j; });
          },
          [&](std::size_t i, const std::vector<std::size_t>& products) {
            EXPECT_EQ(i, taken++);
            EXPECT_EQ(products, (std::vector<std::size_t>{0, i, 2 * i}));
            EXPECT_LE(started, i + 4 * threads);
          });
      EXPECT_EQ(taken, 500);
    });
  }
}

TEST(ParallelMap, RaisesTheErrorThatASerialRunWouldMeetFirst) {
  const auto work = [](std::size_t i) { return i < 40 ? i : throw Error("item {}", i); };
  EXPECT_THAT([&] { on_threads(4, [&] { parallel::map(1000, work); }); }, ThrowsMessage<Error>("item 40"));
}

}  // namespace
}  // namespace wm::trace
