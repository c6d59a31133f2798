#include "tracer/recorder/lifecycle.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "tracer/recorder/history.h"
#include "tracer/recorder/identity.h"
#include "tracer/recorder/ledger.h"
#include "tracer/recorder/mappings.h"
#include "tracer/recorder/modules.h"
#include "tracer/recorder/monitor.h"
#include "tracer/recorder/sites.h"
#include "tracer/recorder/store.h"

namespace wm::recorder {
namespace {

bool open_tables() {
  const char* directory = std::getenv(format::kDirectoryVariable);
  if (directory == nullptr || *directory == '\0') return false;
  const Role role = role_of_this_process();
  if (role == Role::launcher) return false;

  start_clock();
  if (!store::open(directory, part_name().data(), role == Role::program)) return false;
  format::Process& process = store::process();
  describe_process(process);
  const char* exact = std::getenv(format::kExactVariable);
  process.exact = exact != nullptr && *exact != '\0' && std::strcmp(exact, "0") != 0;
  process.is_wrapper = role == Role::wrapper;
  ledger::set_world_size(process.world_size);

  if (!history::start() || !modules::start() || !stacks::start() || !sites::start() || !blocks::start() ||
      !gates::start() || !mappings::start() || !ledger::start(process.exact != 0)) {
    warn_once("nothing is recorded: cannot map", "the tracer's tables", errno);
    process.gave_up = 1;
    return false;
  }
  modules::refresh();
  // A forked child shares the live file with its parent, so it must not write.
  pthread_atfork(nullptr, nullptr, [] { mode = Mode::off; });
  return true;
}

}  // namespace

void start_recording() {
  Mode expected = Mode::unstarted;
  if (environ == nullptr || !mode.compare_exchange_strong(expected, Mode::starting)) return;
  const Inside guard;
  const KeepErrno keep_errno;
  mode = open_tables() ? Mode::recording : Mode::off;
}

void finish_recording(format::Ending ending) {
  if (!is_recording() || getpid() != store::process().pid) return;
  if (store::process().ending == format::Ending::unknown) store::process().ending = ending;
  // A signal handler that exits may have interrupted this thread under the lock. The live file remains.
  if (inside) return;
  const Inside guard;
  const KeepErrno keep_errno;
  monitor::finish();
}

}  // namespace wm::recorder
