// Runs a command under the tracer and merges what it leaves into one trace.
#pragma once

#include "cli/launch/child.h"
#include "model/trace/merge/merge.h"

namespace wm::cli {

struct TraceRequest {
  std::vector<std::string> command;
  trace::Parameters parameters;
  std::filesystem::path output;
  bool exact = false;
  std::optional<std::filesystem::path> log;
};

struct TraceResult {
  Outcome outcome;
  std::optional<trace::Run> run;  ///< empty if no trace was written
  std::string problem;            ///< why not
};

/// Where the processes of a run write while it lasts.
std::filesystem::path parts_directory(const std::filesystem::path& output);

/// Replaces the output if it exists. The command runs even if nothing can be recorded.
TraceResult run_traced(const TraceRequest& request);

/// Says on standard error what was written, with the run's warnings and the next command.
void announce(const trace::Run& run, const std::filesystem::path& output);

}  // namespace wm::cli
