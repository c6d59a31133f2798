// Writes a trace from a script of allocations, for runs that are too large, too long or too odd to record.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/trace/writer.h"

namespace wm::test {

struct ScriptedSite {
  std::string function;
  std::string file = "app.c";
  std::uint32_t line = 1;
  std::string module = "/bin/app";
};

struct ScriptedStep {
  double seconds = 0;
  std::uint32_t site = 0;
  double mib = 0;
  double resident_mib = mib;
};

/// Every site is called from main. A rank also has 10 MiB of files resident.
struct ScriptedRun {
  std::vector<ScriptedSite> sites;
  std::function<std::vector<ScriptedStep>(std::uint32_t rank)> steps;
  std::uint32_t ranks = 1;
  std::uint32_t ranks_per_node = 128;
  std::uint32_t threads = 1;
  trace::Parameters parameters{};
  double seconds = 100;
  std::string program = "/bin/app";
  std::string host_prefix = "node";
  bool complete = true;
  std::string mpi_library{};

  void write(const std::filesystem::path& path) const {
    trace::Writer writer(path);
    trace::Run run;
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
      if (rank % ranks_per_node == 0) run.hosts.push_back(host_prefix + std::to_string(run.hosts.size()));
      add_rank(writer, rank);
    }
    run.command = {"mpirun", program};
    run.program = program;
    run.mpi_library = mpi_library;
    run.ranks = ranks;
    run.parameters = parameters;
    run.complete = complete;
    writer.finish(run, definitions());
  }

 private:
  static std::uint64_t microseconds(double time) { return std::llround(time * 1e6); }

  trace::Definitions definitions() const {
    trace::Definitions all;
    all.modules = {{program, ""}};
    all.frames = {{0, 0, "main", "app.c", 1}};
    all.nodes = {{}, {0, 0}};
    for (const ScriptedSite& site : sites) {
      const auto number = static_cast<std::uint32_t>(all.frames.size());
      all.modules.push_back({site.module, ""});
      all.frames.push_back({number, number, site.function, site.file, site.line});
      all.nodes.push_back({1, number});
      all.sites.emplace_back().node = number + 1;
    }
    return all;
  }

  void add_rank(trace::Writer& writer, std::uint32_t rank) const {
    std::vector<ScriptedStep> script = steps(rank);
    std::ranges::stable_sort(script, {}, &ScriptedStep::seconds);
    trace::RankSummary summary;
    summary.rank = rank;
    summary.host = rank / ranks_per_node;
    summary.threads = threads;
    summary.complete = complete;
    summary.end_us = microseconds(seconds);
    trace::RankHistory history;
    std::int64_t heap = 0;
    std::int64_t anonymous = 0;
    for (const ScriptedStep& step : script) {
      const std::uint64_t time_us = microseconds(step.seconds);
      history.changes.push_back({step.site, std::llround(step.mib * (1 << 20))});
      history.moments.push_back({time_us, static_cast<std::uint32_t>(history.changes.size())});
      heap += history.changes.back().bytes;
      anonymous += std::llround(step.resident_mib * (1 << 20));
      history.resident.push_back({time_us, anonymous, 10 << 20, 0});
      if (heap <= summary.peak_heap_bytes) continue;
      summary.peak_heap_bytes = heap;
      summary.peak_heap_us = time_us;
      summary.peak_resident = history.resident.back();
    }
    writer.add_rank(summary, history);
  }
};

}  // namespace wm::test
