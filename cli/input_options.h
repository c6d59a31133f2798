// The traces and tables that a command fits.
#pragma once

#include "cli/command_line.h"
#include "cli/report/terminal.h"
#include "model/profile/inputs.h"

namespace wm::cli {

class InputOptions {
 public:
  void declare(Options& options) {
    options.texts("inputs", "", paths_, "Traces, or tables with the header ranks,peak_mib");
    options.require("inputs");
    options.flag("--allow-different-programs", allow_different_programs_,
                 "Skip the check that all runs are of one program");
  }

  /// Prints what was skipped, and why.
  profile::Profiles load() const {
    profile::Profiles profiles = [&] {
      Progress progress("Reading run");
      return profile::load_inputs(
          paths_, {allow_different_programs_,
                   [&](std::size_t done, std::size_t total) { progress.show(done + 1, total); }});
    }();
    for (const std::string& note : profiles.notes) print_warning(note);
    return profiles;
  }

  const std::vector<std::string>& paths() const { return paths_; }

 private:
  std::vector<std::string> paths_;
  bool allow_different_programs_ = false;
};

}  // namespace wm::cli
