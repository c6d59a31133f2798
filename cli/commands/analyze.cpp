#include "cli/commands/commands.h"
#include "cli/report/analysis.h"
#include "cli/report/communication.h"
#include "cli/report/terminal.h"

namespace wm::cli {
namespace {

class AnalyzeCommand : public Command {
 public:
  Description describe() const override {
    return {"analyze", "Show where one run's memory went", "wmpredict analyze runs/p8.wm"};
  }

  void declare(Options& options) override {
    options.text("trace", "", path_, "A .wm file");
    options.require("trace");
    options.count("--rank", rank_, 0, trace::kMaxRanks, "The rank to break down (default: the worst)");
    options.number("--time", "SECONDS", seconds_, 0, 1e9, "The moment to break down (default: its peak)");
    options.flag("--json", json_, "Print one JSON object");
  }

  int run() override {
    const trace::Reader trace(path_);
    const profile::Analysis analysis = profile::analyze(trace, {rank_, seconds_});
    for (const std::string& warning : trace.run().warnings) print_warning(warning);
    const auto observed = communication::observe(trace.run(), trace.communication());
    if (json_) {
      print_analysis_json(trace.run(), analysis, observed);
    } else {
      print_analysis(trace.run(), analysis, !seconds_);
      if (observed) print_communication(*observed);
      print_next("trace other rank counts, then: wmpredict fit RUN.wm...");
    }
    return kDone;
  }

 private:
  std::string path_;
  std::optional<std::int64_t> rank_;
  std::optional<double> seconds_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_analyze_command() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace wm::cli
