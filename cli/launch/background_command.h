// A shell command that runs beside us. It has a session of its own, so that ending us does not end it, and
// its output goes to our standard error.
#pragma once

#include <sys/types.h>

#include "cli/launch/child.h"

namespace wm::cli {

class BackgroundCommand {
 public:
  /// Returns false if it cannot be started.
  bool start(const std::string& line, const Environment& additions);
  bool is_running() const { return child_ > 0; }
  /// Its status as a shell gives it, once. Waiting ends early if a signal comes.
  std::optional<int> reap(bool wait);

 private:
  pid_t child_ = -1;
};

}  // namespace wm::cli
