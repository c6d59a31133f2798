#include <algorithm>

#include "cli/commands/commands.h"
#include "cli/page/analysis_page.h"
#include "cli/parameters.h"
#include "cli/report/analysis.h"
#include "cli/report/communication.h"
#include "cli/report/terminal.h"
#include "model/base/error.h"
#include "model/base/files.h"
#include "model/base/text.h"
#include "model/trace/parallel/team.h"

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
    options.text("--by", "GROUP", grouping_, "component (default), function, stack, library, scope or type");
    options.size("--node-memory", node_memory_, "To tell when growth would fill a node");
    options.text("--html", "FILE", page_, "Also write a page with charts, such as run.html");
    options.flag("--json", json_, "Print one JSON object");
  }

  int run() override {
    const auto grouping =
        static_cast<analysis::Grouping>(parse_choice("--by", analysis::kGroupingNames, grouping_));
    const analysis::Selection selection{rank_, seconds_, grouping};
    const auto document = page_.empty() ? nullptr : page::document_for(page_);
    const trace::Reader trace(path_);
    analysis::check_selection(trace, selection);
    const analysis::Survey survey(trace);
    analysis::Tally tally = tally_with_progress(survey);
    if (!parallel::go_on_alone()) return kDone;
    const analysis::Analysis analysis = analyze(survey, std::move(tally), selection);
    for (const std::string& warning : trace.run().warnings) print_warning(warning);
    if (document) {
      write_analysis_page(*document, survey, analysis, details_of(survey, selection), node_memory_);
      write_file(page_, document->finish(command_line()));
    }
    const auto observed = communication::observe(trace.run(), trace.communication());
    if (json_) {
      print_analysis_json(trace.run(), analysis, node_memory_, observed);
    } else {
      print_analysis(trace.run(), analysis, node_memory_);
      if (observed) print_communication(*observed);
      if (document) print_heading("Wrote " + page_);
      print_next("trace other rank counts, then: wmpredict fit RUN.wm...");
    }
    return kDone;
  }

 private:
  std::string command_line() const {
    return "wmpredict analyze " + shell_word(path_) + (rank_ ? fmt::format(" --rank {}", *rank_) : "") +
           (seconds_ ? fmt::format(" --time {}", *seconds_) : "") + " --html " + shell_word(page_);
  }

  std::string path_;
  std::optional<std::int64_t> rank_;
  std::optional<double> seconds_;
  std::string grouping_ = "component";
  std::optional<double> node_memory_;
  std::string page_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_analyze_command() { return std::make_unique<AnalyzeCommand>(); }

}  // namespace wm::cli
