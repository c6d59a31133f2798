#include "cli/launch/background_command.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace wm::cli {

bool BackgroundCommand::start(const std::string& line, const Environment& additions) {
  std::fflush(nullptr);
  child_ = fork();
  if (child_ != 0) return child_ > 0;
  setsid();
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (const auto& [name, value] : additions) setenv(name.c_str(), value.c_str(), 1);
  execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
  _exit(127);
}

std::optional<int> BackgroundCommand::reap(bool wait) {
  int status = 0;
  if (!is_running() || waitpid(child_, &status, wait ? 0 : WNOHANG) <= 0) return std::nullopt;
  child_ = -1;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace wm::cli
