// Takes the tracer to other nodes under Open MPI's mpirun. Hydra and srun pass on the whole environment by
// themselves.
//
// The settings go in front of the command that starts the daemons, whose ranks inherit them. Open MPI's two
// ways of listing variables will not do: it refuses a job that uses both, and the user may have chosen
// either.
#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tracer/format/part.h"
#include "tracer/recorder/identity.h"
#include "tracer/recorder/state.h"

namespace {

namespace format = wm::format;

struct Launcher {
  const char* executable;
  const char* agent_variable;
  const char* daemon;
};

// Open MPI up to 4.1, and from 5.0.
constexpr std::array<Launcher, 2> kLaunchers{
    {{"orterun", "OMPI_MCA_orte_launch_agent", "orted"}, {"prte", "PRTE_MCA_prte_launch_agent", "prted"}}};

class AgentCommand {
 public:
  /// Some launches go through a shell and some do not, so no quoting would suit all.
  void set(const char* variable, const char* value) {
    constexpr const char* kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+=,:@%";
    if (value == nullptr) return;
    usable_ &= value[std::strspn(value, kPlain)] == '\0';
    append(" ", variable);
    append("=", value);
  }

  /// Null if it cannot be written.
  const char* ending_in(const char* daemon) {
    append(" ", daemon);
    return usable_ ? text_.data() : nullptr;
  }

 private:
  void append(const char* separator, const char* word) {
    const std::size_t length = std::strlen(text_.data());
    const int added = std::snprintf(&text_[length], text_.size() - length, "%s%s", separator, word);
    usable_ &= length + added < text_.size();
  }

  std::array<char, PATH_MAX> text_{"env"};
  bool usable_ = true;
};

void forward_settings(const Launcher& launcher, const char* directory) {
  Dl_info self{};
  std::array<char, PATH_MAX> library{};
  std::array<char, PATH_MAX> absolute{};
  if (dladdr(&kLaunchers, &self) == 0 || realpath(self.dli_fname, library.data()) == nullptr ||
      realpath(directory, absolute.data()) == nullptr) {
    return;
  }
  AgentCommand command;
  command.set("LD_PRELOAD", library.data());
  command.set(format::kDirectoryVariable, absolute.data());
  for (const char* variable :
       {format::kExactVariable, format::kQuietVariable, format::kLiveDirectoryVariable}) {
    command.set(variable, std::getenv(variable));
  }
  // An agent that the user chose stays.
  if (const char* agent = command.ending_in(launcher.daemon)) setenv(launcher.agent_variable, agent, 0);
}

[[gnu::constructor]] void on_load() {
  const wm::recorder::KeepErrno keep_errno;
  const char* directory = std::getenv(format::kDirectoryVariable);
  for (const Launcher& launcher : kLaunchers) {
    if (directory != nullptr && wm::recorder::runs_executable(launcher.executable))
      forward_settings(launcher, directory);
  }
}

}  // namespace
