#include "tests/support/scripted_models.h"
#include "tracer/format/compaction.h"

namespace wm::test {
namespace {

using Steps = std::vector<ScriptedStep>;

class Analyze : public ScriptedTest {
 protected:
  json analysis(const std::string& options = "") const {
    return json_of("wmpredict analyze run.wm --json " + options);
  }

  /// One rank with one site, whose size in MiB at each second of the run is given by `size_at`.
  json growth_of(const std::function<double(double)>& size_at) const {
    Steps steps;
    for (int second = 1; second < 100; ++second)
      steps.push_back({1.0 * second, 0, size_at(second) - (second > 1 ? size_at(second - 1) : 0)});
    record("run.wm", {{{"keep_history"}}, [&](std::uint32_t /*rank*/) { return steps; }});
    return analysis()["growth"];
  }
};

TEST_F(Analyze, ANodesPeakIsTheSumAtOneMomentAndNotTheSumOfPeaks) {
  // The first node's four ranks take turns. The second's meet for a millisecond.
  const auto steps = [](std::uint32_t rank) {
    const double size = 100.0 * (rank + 1);
    if (rank < 4) return Steps{{10.0 * rank + 1, 0, size}, {10.0 * rank + 9, 0, -size}};
    return Steps{{50.0 + rank, 0, size}, {57.001, 0, -size}};
  };
  record("run.wm", {{{"stage"}}, steps, 8, 4});
  json run = analysis();
  EXPECT_EQ(mib(run["heap"]["max_bytes"]), 800);
  EXPECT_EQ(run["heap"]["max_rank"], 7);
  EXPECT_EQ(mib(run["heap"]["min_bytes"]), 100);
  EXPECT_EQ(mib(run["heap"]["mean_bytes"]), 450);
  EXPECT_NEAR(mib(run["heap"]["deviation_bytes"]), 229.13, 0.01);

  json& together = run["nodes"][0];
  EXPECT_EQ(together["host"], "node1");
  EXPECT_EQ(mib(together["heap_bytes"]), 2600);
  EXPECT_EQ(together["heap_seconds"], 57);
  EXPECT_EQ(mib(together["physical_bytes"]), 2610) << "files count once";
  json& in_turns = run["nodes"][1];
  EXPECT_EQ(mib(in_turns["heap_bytes"]), 400);
  EXPECT_EQ(mib(in_turns["sum_of_heap_peaks_bytes"]), 1000);

  json& slice = run["timeline"]["heap"][45];  // 35.2 s to 35.9 s, when only rank 3 holds anything.
  EXPECT_EQ(mib(slice["max_bytes"]), 400);
  EXPECT_EQ(slice["max_rank"], 3);
  EXPECT_EQ(mib(slice["mean_bytes"]), 50);
}

TEST_F(Analyze, RealRanksThatTakeTurnsDoNotAddUp) {
  const auto node_of = [&](const std::string& mode) {
    succeed("wmpredict trace --force -o run.wm -- $MPIRUN -np 3 $PROGRAMS/turns " + mode);
    return analysis()["nodes"][0];
  };
  json in_turn = node_of("");
  EXPECT_NEAR(mib(in_turn["heap_bytes"]), 64 + 5, 5);
  EXPECT_NEAR(mib(in_turn["sum_of_heap_peaks_bytes"]), 192 + 5, 5);
  json together = node_of("together");
  EXPECT_NEAR(mib(together["heap_bytes"]), 192 + 5, 5);
}

TEST(Compaction, KeepsTheTimesOfLeapsWithinASlice) {
  constexpr std::int64_t kLeap = 64 << 20;
  const std::vector<format::Change> history{{10, 0, 1, kLeap},  {20, 0, 1, 8}, {25, 0, 1, -4},
                                            {30, 0, 1, -kLeap}, {40, 0, 1, 8}, {1'000'000, 0, 1, 8}};
  const std::vector<format::Site> sites(1);
  std::vector<format::SiteScratch> states(1);
  std::vector<format::Summit> summits(history.size());
  std::vector<std::uint8_t> keep(history.size());
  std::vector<format::Change> thinned(history.size());
  thinned.resize(format::compact(history, sites, {}, {states, summits, keep}, thinned));
  std::vector<std::uint64_t> times(thinned.size());
  std::ranges::transform(thinned, times.begin(), [](format::Change change) { return change.time_us; });
  EXPECT_THAT(times, testing::ElementsAre(10, 20, 30, 40, 1'000'000));
}

TEST_F(Analyze, BreaksDownAnyRankAtAnyTimeInFourWays) {
  const std::vector<ScriptedSite> sites{{"grid::Mesh<double, 3>::refine(int) const", "mesh.cpp", 10},
                                        {"grid::Mesh<double, 3>::refine(int) const", "mesh.cpp", 20},
                                        {"fft_plan", "", 0, "/lib/libfft.so.3"},
                                        {"MPI_Alltoall", "", 0, "/lib/libmpi.so.40"}};
  const auto steps = [](std::uint32_t rank) {
    return Steps{{1, 0, 40.0 + rank}, {2, 1, 30}, {3, 2, 20}, {4, 3, 10}, {5, 3, -10}, {6, 0, -40.0 - rank}};
  };
  record("run.wm", {sites, steps, 3});
  json peak = analysis("--rank 0");
  EXPECT_EQ(peak["seconds"], 4);
  EXPECT_EQ(mib(peak["mpi_heap_bytes"]), 10);
  EXPECT_EQ(peak["components"][0]["name"], "grid::Mesh::refine (mesh.cpp:10)");
  EXPECT_EQ(mib(analysis("--rank 1 --time 2.5")["heap_bytes"]), 71);
  EXPECT_EQ(analysis("--time 0.5")["components"], json::array());

  json functions = analysis("--by function")["groups"];
  EXPECT_EQ(functions[0]["name"], "grid::Mesh::refine (mesh.cpp)");
  EXPECT_EQ(mib(functions[0]["bytes"]), 72);
  json libraries = analysis("--by library")["groups"];
  EXPECT_EQ(bytes_of(libraries, "libfft.so.3"), 20 * kMebibyte);
  EXPECT_EQ(bytes_of(libraries, "libmpi.so.40"), 10 * kMebibyte);
  EXPECT_EQ(analysis("--by stack")["groups"][1]["stack"],
            json({"grid::Mesh::refine (mesh.cpp:20)", "main (app.c:1)"}));

  json at_exit = peak["live_at_exit"];
  EXPECT_EQ(mib(at_exit["max_bytes"]), 50);
  EXPECT_EQ(at_exit["components"].size(), 2);
  EXPECT_EQ(bytes_of(at_exit["components"], "mesh.cpp:20"), 30 * kMebibyte);

  for (const char* wrong : {"--rank 3", "--time 101", "--by colour", "--html run.wm"})
    EXPECT_EQ(run(std::string("wmpredict analyze run.wm ") + wrong).status, 2) << wrong;
}

TEST_F(Analyze, TellsALeakFromMemoryThatSettles) {
  json leak = growth_of([](double second) { return 500 + 2 * second; });
  ASSERT_EQ(leak.size(), 1);
  EXPECT_EQ(leak[0]["name"], "keep_history (app.c:1)");
  EXPECT_NEAR(mib(leak[0]["bytes_per_hour"]), 7200, 360);
  // 708 MiB are in use, which leaves two hours of growth.
  EXPECT_NEAR(analysis("--node-memory 15108M")["hours_until_full"].get<double>(), 2, 0.1);
  EXPECT_THAT(succeed("wmpredict analyze run.wm --node-memory 15108M").words(),
              HasSubstr("is full after another 2."));

  EXPECT_EQ(growth_of([](double second) { return 10 * std::floor(second / 10); }).size(), 1)
      << "ten iterations";
  EXPECT_EQ(growth_of([](double second) { return second < 95 ? second : 0; }).size(), 1)
      << "freed at the end";
  EXPECT_EQ(growth_of([](double second) { return second + 50 * std::fmod(second, 2); }).size(), 1)
      << "under churn";

  const json none = json::array();
  EXPECT_EQ(growth_of([](double second) { return std::min(second, 60.0); }), none) << "a set-up phase";
  EXPECT_EQ(growth_of([](double second) { return second > 90 ? 500 : 100; }), none) << "one late step";
  EXPECT_EQ(growth_of([](double second) { return std::max(second, 85.0); }), none) << "a last phase";
  EXPECT_EQ(growth_of([](double second) { return 100 * (1 - std::exp(-second / 20)); }), none) << "a cache";
  EXPECT_EQ(growth_of([](double second) { return std::fmod(second, 20); }), none)
      << "a buffer that is flushed";
}

TEST_F(Analyze, FindsAVectorThatDoublesByItsPages) {
  Steps steps{{0.5, 0, 1, 0}};
  for (int second = 1; second < 100; ++second) {
    steps.push_back({1.0 * second, 0, 0, 1});
    if ((second & (second - 1)) != 0) continue;
    steps.push_back({second + 0.1, 0, 2.0 * second, 1.0 * second});
    steps.push_back({second + 0.2, 0, -1.0 * second});
  }
  record("run.wm", {{{"push_back"}}, [&](std::uint32_t /*rank*/) { return steps; }});
  json growth = analysis()["growth"];
  ASSERT_EQ(growth.size(), 1);
  EXPECT_EQ(growth[0]["name"], "other resident pages");
  EXPECT_NEAR(mib(growth[0]["bytes_per_hour"]), 3600, 180);
}

TEST_F(Analyze, RealRunsAddUpAndFitTheTerminal) {
  for (const std::string trace : {"lj_strong/p8.wm", "hypre_amg/p8.wm"}) {
    const std::string command = "wmpredict analyze $SOURCE/datasets/traces/" + trace + " --by ";
    for (const char* grouping : {"component", "function", "stack", "library"}) {
      json run = json_of(command + grouping + " --json");
      EXPECT_EQ(bytes_of(run["groups"], ""), run["heap"]["max_bytes"]) << trace << " by " << grouping;
      EXPECT_EQ(run["growth"], json::array());
      const Result text = succeed(command + grouping);
      EXPECT_LE(widest_line(text), 80) << text.out;
      EXPECT_THAT(text.out, HasSubstr("##########"));
    }
  }
}

TEST_F(Analyze, AFunctionWhoseNameEndsInOperatorKeepsIt) {
  record("run.wm", {{{"apply_operator(double const*, int)"},
                     {"laplace_operator<3, double>::vmult(int) const"},
                     {"Grid::operator()(int, int)"}},
                    [](std::uint32_t) {
                      return Steps{{1, 0, 3}, {2, 1, 2}, {3, 2, 1}};
                    }});
  json components = json_of("wmpredict analyze run.wm --json")["components"];
  EXPECT_EQ(components[0]["name"], "apply_operator (app.c:1)");
  EXPECT_EQ(components[1]["name"], "laplace_operator::vmult (app.c:1)");
  EXPECT_EQ(components[2]["name"], "Grid::operator() (app.c:1)");
}

using Fitting = ScriptedTest;

TEST_F(Fitting, WarnsOfRunsUnderDifferentMpiLibraries) {
  for (const std::uint32_t ranks : {2, 4, 8}) {
    ScriptedRun run{{{"hold"}}, [](std::uint32_t) { return Steps{{1, 0, 3}}; }, ranks};
    run.mpi_library = ranks < 8 ? "Open MPI v4.1.4" : "MPICH Version: 4.0.2";
    record(std::to_string(ranks) + ".wm", run);
  }
  EXPECT_THAT(succeed("wmpredict fit *.wm").words(), HasSubstr("different MPI libraries"));
}

using Diff = ScriptedTest;

TEST_F(Diff, ComparesOnlyWhatBothTablesMeasuredAndReadsAPipe) {
  for (const std::string figure : {"heap", "peak"}) {
    write("runs.csv", "ranks," + figure + "_mib\n4,400\n8,200\n16,100\n");
    succeed("wmpredict fit runs.csv -o " + figure + ".yaml");
  }
  json same = json_of("wmpredict diff <(cat heap.yaml) heap.yaml --cores 64 --json");
  EXPECT_EQ(same["heap"]["change_bytes"], 0);
  EXPECT_TRUE(same["resident"].is_null());
  expect_refusal("wmpredict diff heap.yaml peak.yaml --cores 64 --max-growth 5%", 1, "only the heap");
}

TEST_F(Diff, MatchesRunsByFunctionWhenLinesHaveMoved) {
  record("old.wm",
         {{{"solve", "app.c", 10}, {"halo", "app.c", 20}, {"gone", "app.c", 30}}, [](std::uint32_t /*rank*/) {
            return Steps{{1, 0, 100}, {2, 1, 10}, {3, 2, 5}};
          }});
  ScriptedRun edited{{{"solve", "app.c", 13}, {"halo", "app.c", 23}, {"cache", "app.c", 40}},
                     [](std::uint32_t /*rank*/) {
                       return Steps{{1, 0, 100}, {2, 1, 30}, {3, 2, 8}};
                     }};
  record("new.wm", edited);
  json diff = json_of("wmpredict diff old.wm new.wm --json");
  EXPECT_NEAR(diff["heap"]["change_percent"].get<double>(), 20, 1e-9);
  std::vector<std::pair<std::string, double>> changes;
  for (json& change : diff["components"]) {
    if (change["change_bytes"] != 0) changes.emplace_back(change["name"], mib(change["change_bytes"]));
  }
  EXPECT_THAT(changes,
              testing::ElementsAre(testing::Pair("halo (app.c:23)", 20), testing::Pair("cache (app.c:40)", 8),
                                   testing::Pair("gone (app.c:30)", -5)));

  for (const auto& [options, status] : std::vector<std::pair<std::string, int>>{{"19%", 3},
                                                                                {"21%", 0},
                                                                                {"22MiB", 3},
                                                                                {"24MiB", 0},
                                                                                {"19% --figure resident", 0},
                                                                                {"5", 2},
                                                                                {"5% --figure stack", 2},
                                                                                {"5% --cores 64", 2}}) {
    EXPECT_EQ(run("wmpredict diff old.wm new.wm --max-growth " + options).status, status) << options;
  }
  EXPECT_THAT(succeed("wmpredict diff old.wm old.wm --max-growth 0%").out, HasSubstr("No component changed"));

  edited.complete = false;
  record("killed.wm", edited);
  EXPECT_THAT(succeed("wmpredict diff old.wm killed.wm").words(), HasSubstr("lower bounds"));
  EXPECT_EQ(run("wmpredict diff old.wm killed.wm --max-growth 50%").status, 1)
      << "a lower bound proves nothing";
}

TEST_F(Diff, FailsOnGrowthThatShowsOnlyAtScale) {
  fit({.pair_bytes = 8}, "main.yaml");
  fit({.pair_bytes = 16}, "branch.yaml");
  const std::string command = "wmpredict diff main.yaml branch.yaml --max-growth 5% ";
  EXPECT_EQ(run(command + "--cores 64").status, 0);
  const Result large = run(command + "--cores 65536");
  EXPECT_EQ(large.status, 3);
  EXPECT_THAT(large.words(), HasSubstr("+32.0 GiB 32.0 GiB 64.0 GiB pair_table (app.c:20)"));
  EXPECT_THAT(large.words(), HasSubstr("before 8 B * P^2 after 16 B * P^2"));
  EXPECT_LE(widest_line(large), 80);
  EXPECT_EQ(json::parse(run(command + "--cores 65536 --json").out)["past_threshold"],
            json({"heap", "resident"}));
  EXPECT_EQ(run("wmpredict diff branch.yaml main.yaml --max-growth 5% --cores 65536").status, 0);

  EXPECT_THAT(run(command).words(), HasSubstr("Add --cores"));
  EXPECT_THAT(run("wmpredict diff main.yaml $SOURCE/datasets/traces/lj_strong/p2.wm").words(),
              HasSubstr("two traces or two models"));
}

}  // namespace
}  // namespace wm::test
