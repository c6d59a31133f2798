#include "cli/in_parallel.h"

#include <cstdio>
#include <cstdlib>

#include "cli/installation.h"
#include "cli/report/terminal.h"
#include "model/base/error.h"
#include "model/trace/parallel/team.h"

namespace wm::cli {
namespace {

class ParallelCommand : public Command {
 public:
  explicit ParallelCommand(std::unique_ptr<Command> command) : command_(std::move(command)) {}

  Description describe() const override { return command_->describe(); }

  void declare(Options& options) override {
    command_->declare(options);
    options.count("-j,--jobs", threads_, 1, 1024, "Threads (default: the cores; under mpirun, 1)");
  }

  int run() override {
    // Open MPI gives its processes a terminal, even where the launcher's own output goes to a file.
    if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) setenv("NO_COLOR", "1", 1);
    const auto module = tracer_library().replace_filename(WMPREDICT_MPI_MODULE);
    return parallel::run([&] { return run_here(); },
                         {module, static_cast<std::size_t>(threads_.value_or(0)), print_warning});
  }

 private:
  /// The leader speaks for all.
  int run_here() {
    if (!parallel::is_leader() && std::freopen("/dev/null", "w", stderr) == nullptr)
      throw Error("cannot open /dev/null.");
    return command_->run();
  }

  std::unique_ptr<Command> command_;
  std::optional<std::int64_t> threads_;
};

}  // namespace

std::unique_ptr<Command> in_parallel(std::unique_ptr<Command> command) {
  return std::make_unique<ParallelCommand>(std::move(command));
}

}  // namespace wm::cli
