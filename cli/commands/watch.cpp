#include "cli/report/watch.h"

#include <csignal>
#include <thread>

#include "cli/commands/commands.h"
#include "cli/launch/background_command.h"
#include "cli/launch/traced_run.h"
#include "cli/report/terminal.h"
#include "model/base/error.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/trace/reader.h"
#include "model/watch/watcher.h"

namespace wm::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kPartsExtension = ".parts";
constexpr double kMostBudgetBytes = 1024 * kGiB;

volatile std::sig_atomic_t cancelled = 0;

bool is_cancelled() { return cancelled != 0; }

void end_on_signals() {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { cancelled = 1; };
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

Environment environment_for(const watch::Gauge& gauge) {
  const auto left = gauge.seconds_to_limit();
  return {{"WMPREDICT_HOST", gauge.host},
          {"WMPREDICT_RANK", gauge.rank ? std::to_string(*gauge.rank) : ""},
          {"WMPREDICT_BYTES", std::to_string(gauge.bytes)},
          {"WMPREDICT_LIMIT", fmt::format("{:.0f}", gauge.limit.value_or(0))},
          {"WMPREDICT_SECONDS_LEFT", left ? fmt::format("{:.0f}", *left) : ""}};
}

class WatchCommand : public Command {
 public:
  Description describe() const override {
    return {"watch", "Follow a job's memory while it runs, and warn before it is killed",
            "wmpredict watch runs/p8.wm --warn-at 85 --run 'touch checkpoint-now'"};
  }

  void declare(Options& options) override {
    options.text("trace", "", run_,
                 "What was given to trace -o, or the run's directory (default: the one here)");
    options.size("--node-memory", limits_.node_bytes,
                 "A node's limit (default: what its kernel allows the job)");
    options.size("--rank-memory", limits_.rank_bytes, "A limit for each rank's resident set");
    options.number("--warn-at", "PERCENT", percent_, 1, 100, "Warn at this share of a limit (default: 90)");
    options.number("--warn-before", "SECONDS", seconds_, 0, 1e9, "Warn too when a limit is this near");
    options.text("--run", "COMMAND", command_, "A shell command to start at each warning");
    options.number("--interval", "SECONDS", interval_, 0.05, 3600, "Between views (default: 1)");
    options.size("--budget", budget_, "The watcher's own memory (default: 256 MiB)");
    options.number("--pause", "SECONDS", pause_, 0.1, 600,
                   "Pause the job for up to this long for a stalled rank");
    options.number("--patience", "SECONDS", patience_, 0.1, 1e9,
                   "Give up after this long with no word from the job (default: 120)");
    options.flag("--once", once_, "Show one view, and leave");
    options.flag("--json", json_, "Print one JSON object a line");
  }

  int run() override {
    watch::Settings settings = settings_of_options();
    find_run(settings);
    output_ = json_ ? make_watch_json() : make_watch_text();
    end_on_signals();
    watch::Watcher watcher(settings);
    const watch::State state = follow(watcher);
    const watch::View last = watcher.finish();
    reap_command(true);
    if (once_ && state == watch::State::running) return kDone;

    output_->end(last, state == watch::State::ended    ? "ended"
                       : state == watch::State::silent ? "silent"
                                                       : "stopped");
    if (state == watch::State::silent) {
      throw Error(
          "no word from any process in {} for {:g} s. If the job was killed, `wmpredict merge {}` recovers "
          "its trace; if it is slow, raise --patience.",
          settings.directory.string(), settings.patience_seconds, shell_word(settings.directory.string()));
    }
    if (!json_ && state == watch::State::ended && fs::exists(settings.trace))
      print_next("wmpredict analyze " + shell_word(settings.trace.string()));
    return kDone;
  }

 private:
  watch::Settings settings_of_options() const {
    watch::Settings settings;
    const double budget = budget_.value_or(watch::Budget::kDefaultBytes);
    if (budget < watch::Budget::kLeastBytes || budget > kMostBudgetBytes)
      throw UsageError("--budget takes a size from 16 MiB to 1 TiB, not {}.", format_bytes(budget));
    settings.budget.bytes = static_cast<std::size_t>(budget);
    settings.limits = limits_;
    settings.interval_seconds = interval_.value_or(settings.interval_seconds);
    settings.patience_seconds = patience_.value_or(settings.patience_seconds);
    settings.pause_seconds = pause_;
    return settings;
  }

  /// Empty while there is none.
  fs::path running_directory() const {
    if (!run_.empty()) {
      const fs::path directory = fs::is_directory(run_) ? fs::canonical(run_) : parts_directory(run_);
      return fs::is_directory(directory) ? directory : fs::path();
    }
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
      if (entry.path().extension() == kPartsExtension && entry.is_directory())
        names.push_back(entry.path().stem());
    }
    if (names.size() > 1) throw UsageError("several runs are here: {}. Name one.", list_in_words(names));
    return names.empty() ? fs::path() : parts_directory(names.front());
  }

  /// A script may start us a moment before the run, whose name an older trace may still have.
  void find_run(watch::Settings& settings) const {
    constexpr std::chrono::milliseconds kNap{20};
    const bool has_trace = fs::is_regular_file(run_);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(once_       ? 0
                                                                                  : has_trace ? 1
                                                                                              : 5);
    while ((settings.directory = running_directory()).empty() &&
           std::chrono::steady_clock::now() < deadline && has_trace == fs::is_regular_file(run_))
      std::this_thread::sleep_for(kNap);
    if (settings.directory.extension() == kPartsExtension)
      settings.trace = fs::proximate(fs::path(settings.directory).replace_extension());
    if (!settings.directory.empty()) return;
    if (!fs::is_regular_file(run_)) {
      throw Error(
          "no run is going {}. Start one with `wmpredict trace -o RUN.wm -- ...`, and name RUN.wm here.",
          run_.empty() ? "in this directory" : "at " + run_);
    }
    settings.trace = trace::Reader(run_).path();  // It says so if the file is not a trace.
    settings.directory = parts_directory(run_);
  }

  watch::State follow(watch::Watcher& watcher) {
    watch::Alarm alarm({percent_.value_or(90) / 100, seconds_});
    for (;; watcher.rest(is_cancelled)) {
      const watch::State state = watcher.refresh(is_cancelled);
      if (state != watch::State::running || is_cancelled()) return state;
      const watch::View view = watcher.view();
      reap_command(false);
      // Before anything is printed, since a reader that has stopped would hold us up.
      const auto crossed = alarm.check(view, watcher.now());
      if (crossed) start_command(*crossed);
      output_->status(view);
      if (crossed) {
        output_->warning(view, *crossed);
        print_warning(gauge_in_words(*crossed));
      }
      std::fflush(stdout);
      if (once_) return state;
    }
  }

  void start_command(const watch::Gauge& gauge) {
    if (command_.empty() || background_.is_running()) return;
    if (!background_.start(command_, environment_for(gauge)))
      print_warning("cannot start the command of --run.");
  }

  void reap_command(bool wait) {
    const std::optional<int> status = background_.reap(wait && !is_cancelled());
    if (status) output_->command_ended(*status);
    if (status.value_or(0) != 0)
      print_warning(fmt::format("the command of --run ended with status {}.", *status));
  }

  std::string run_;
  watch::Limits limits_;
  std::optional<double> percent_;
  std::optional<double> seconds_;
  std::string command_;
  std::optional<double> interval_;
  std::optional<double> budget_;
  std::optional<double> pause_;
  std::optional<double> patience_;
  bool once_ = false;
  bool json_ = false;
  std::unique_ptr<WatchOutput> output_;
  BackgroundCommand background_;
};

}  // namespace

std::unique_ptr<Command> make_watch_command() { return std::make_unique<WatchCommand>(); }

}  // namespace wm::cli
