#include "cli/report/systems.h"

#include "cli/commands/commands.h"
#include "cli/installation.h"
#include "cli/report/terminal.h"
#include "model/communication/traffic.h"

namespace wm::cli {
namespace {

class SystemsCommand : public Command {
 public:
  Description describe() const override {
    return {"systems", "List the target systems, show one, or compare several",
            "wmpredict systems betzy frontera"};
  }

  void declare(Options& options) override {
    options.texts("system", "", names_, "Names or files: none to list, one to show");
    options.count("--ranks", ranks_, 1, 1'000'000'000, "The job to compare MPI on (default: 8192)");
    options.count("--peers", peers_, 1, 1'000'000'000, "Its ranks' peers (default: 40)");
    options.flag("--json", json_, "Print one JSON object");
  }

  int run() override {
    std::vector<SystemReport> reports;
    for (const std::string& name : names_.empty() ? system::list_systems(config_directory()) : names_) {
      SystemReport& report = reports.emplace_back();
      report.system = system::load_system(name, config_directory());
      report.traffic.ranks = static_cast<double>(ranks_.value_or(8192));
      report.traffic.ranks_per_node = std::min<double>(report.system.cores_per_node, report.traffic.ranks);
      communication::override_peers(report.traffic, static_cast<double>(peers_.value_or(40)));
      report.estimate = estimate_transport(report.system, report.traffic);
    }
    if (json_) {
      print_systems_json(reports);
    } else if (names_.size() == 1) {
      print_system(reports.front());
    } else if (names_.empty()) {
      print_system_list(reports);
      print_next("wmpredict systems NAME, or: wmpredict extrapolate --system NAME");
    } else {
      print_system_comparison(reports);
    }
    return kDone;
  }

 private:
  std::vector<std::string> names_;
  std::optional<std::int64_t> ranks_;
  std::optional<std::int64_t> peers_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_systems_command() { return std::make_unique<SystemsCommand>(); }

}  // namespace wm::cli
