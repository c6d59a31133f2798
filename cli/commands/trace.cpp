#include "cli/commands/commands.h"
#include "cli/launch/traced_run.h"
#include "cli/output_files.h"
#include "cli/parameters.h"
#include "cli/report/terminal.h"
#include "model/base/error.h"
#include "model/base/text.h"

namespace wm::cli {
namespace {

namespace fs = std::filesystem;

bool is_taken(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path first_free_name() {
  for (int number = 1;; ++number) {
    fs::path name = fmt::format("run-{}.wm", number);
    if (!is_taken(name) && !is_taken(parts_directory(name))) return name;
  }
}

class TraceCommand : public Command {
 public:
  Description describe() const override {
    return {"trace", "Record one run of an unmodified program",
            "wmpredict trace -o runs/p8.wm --param atoms=864000 -- mpirun -np 8 ./app"};
  }

  void declare(Options& options) override {
    options.text("-o,--output", "RUN.wm", output_, "The trace to write (default: run-N.wm)");
    options.texts("--param", "NAME=VALUE", parameters_, "A problem size to store with the run");
    options.flag("--exact", exact_, "Keep every allocation, free and MPI call as an event");
    options.flag("-f,--force", force_, "Replace the trace if it exists");
    options.command(command_, "A launcher line, a script or a program");
  }

  int run() override {
    if (command_.empty())
      throw UsageError("nothing to trace. Put the command after --, as in: {}", describe().example);
    const fs::path output = output_.empty() ? first_free_name() : fs::path(output_);
    const TraceRequest request{command_, parse_parameters(parameters_), output, exact_, std::nullopt};
    refuse_to_lose(output);

    const TraceResult result = run_traced(request);
    if (result.run) {
      announce(*result.run, output);
    } else if (!result.problem.empty()) {
      print_error(result.problem);
    }
    return result.outcome.status == 0 && !result.run ? kFailed : result.outcome.status;
  }

 private:
  void refuse_to_lose(const fs::path& output) const {
    std::error_code ignored;
    if (fs::is_directory(output, ignored))
      throw Error("{} is a directory. Name a file with -o.", output.string());
    if (force_) return;
    refuse_to_replace(output);
    if (const fs::path parts = parts_directory(output); is_taken(parts)) {
      throw Error(
          "{} holds a run that is still going or was never merged. Recover it with `wmpredict merge {}`, or "
          "discard it with --force.",
          parts.string(), shell_word(parts.string()));
    }
  }

  std::string output_;
  std::vector<std::string> parameters_;
  std::vector<std::string> command_;
  bool exact_ = false;
  bool force_ = false;
};

}  // namespace

std::unique_ptr<Command> make_trace_command() { return std::make_unique<TraceCommand>(); }

}  // namespace wm::cli
