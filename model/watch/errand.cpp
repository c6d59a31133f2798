#include "model/watch/errand.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <fstream>

namespace wm::watch {
namespace {

constexpr unsigned kPatienceSeconds = 120;

[[noreturn]] void run(int pipe, std::size_t most_bytes, const std::function<std::string()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(kPatienceSeconds);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  const std::size_t addresses = own_bytes("VmSize") + most_bytes;
  const rlimit memory{addresses, addresses};
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_AS, &memory);
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    const std::string result = work();
    _exit(result.size() <= PIPE_BUF && write(pipe, result.data(), result.size()) >= 0 ? 0 : 1);
  } catch (const std::exception&) {
    _exit(1);
  }
}

}  // namespace

std::size_t own_bytes(const std::string& figure) {
  std::ifstream status("/proc/self/status");
  std::size_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == figure + ":") status >> kibibytes;
  }
  return kibibytes << 10;
}

Errand::Errand(std::size_t most_bytes, const std::function<std::string()>& work) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  std::fflush(nullptr);  // A library may end the child with exit().
  child_ = fork();
  if (child_ == 0) run(ends[1], most_bytes, work);
  close(ends[1]);
  pipe_ = ends[0];
}

Errand::~Errand() {
  if (child_ > 0) kill(child_, SIGKILL);
  reap(true);
  if (pipe_ >= 0) close(pipe_);
}

bool Errand::reap(bool wait) {
  if (child_ <= 0) return true;
  int status = -1;
  rusage usage{};
  const pid_t ended = TEMP_FAILURE_RETRY(wait4(child_, &status, wait ? 0 : WNOHANG, &usage));
  if (ended == 0) return false;
  child_ = -1;
  succeeded_ = status == 0;
  peak_bytes_ = static_cast<std::size_t>(usage.ru_maxrss) << 10;
  return true;
}

std::optional<std::string> Errand::result() {
  reap(true);
  std::string result(PIPE_BUF, '\0');
  const ssize_t length = succeeded_ ? read(pipe_, result.data(), result.size()) : -1;
  return length >= 0 ? std::optional(result.substr(0, length)) : std::nullopt;
}

}  // namespace wm::watch
