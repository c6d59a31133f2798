// What the tests of plans, analyses and pages share.
#pragma once

#include <sstream>

#include "tests/support/product.h"
#include "tests/support/scripted_run.h"

namespace wm::test {

/// A rank holds its share of the cells at 1 KiB each, and a table with an entry for each pair of ranks.
struct Solver {
  double pair_bytes = 8;
  std::vector<double> cells{};  ///< recorded as a parameter; if there are none, a billion
  std::uint32_t threads = 1;
  std::string program = "/bin/app";
  ScriptedSite table{"pair_table", "app.c", 20};
};

class ScriptedTest : public ProductTest {
 protected:
  void record(const std::string& name, const ScriptedRun& run) const { run.write(directory() / name); }

  void fit(const Solver& solver, const std::string& model = "wmpredict-model.yaml") const {
    int count = 0;
    for (const double cells : solver.cells.empty() ? std::vector{1e9} : solver.cells) {
      for (const std::uint32_t ranks : {4, 8, 16, 32, 64}) {
        const auto steps = [&](std::uint32_t /*rank*/) {
          return std::vector<ScriptedStep>{{1, 0, 1024 * cells / ranks / kMebibyte},
                                           {2, 1, solver.pair_bytes * ranks * ranks / kMebibyte}};
        };
        ScriptedRun run{{{"own_cells", "app.c", 10}, solver.table}, steps, ranks, 16, solver.threads};
        if (!solver.cells.empty()) run.parameters["cells"] = cells;
        run.program = solver.program;
        record("fitted-" + std::to_string(++count) + ".wm", run);
      }
    }
    succeed("wmpredict fit fitted-*.wm -o " + model + " && rm fitted-*.wm");
  }

  void fit_stored(const std::string& workload) const {
    succeed("wmpredict fit $SOURCE/datasets/traces/" + workload + "/*.wm -o " + workload + ".yaml");
  }

  static std::size_t widest_line(const Result& result) {
    std::istringstream lines(result.out + result.err);
    std::size_t widest = 0;
    for (std::string line; std::getline(lines, line);) widest = std::max(widest, line.size());
    return widest;
  }

  static double mib(const json& bytes) { return bytes.get<double>() / kMebibyte; }
};

}  // namespace wm::test
