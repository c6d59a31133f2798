#include "model/trace/parallel/team.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "model/base/error.h"
#include "model/mpi/transport.h"

namespace wm::parallel {
namespace {

constexpr std::size_t kMostDefaultThreads = 16;  // Login nodes are shared.

/// Every exchange carries one, so a process that stops never leaves the others waiting.
enum class Status : std::uint8_t { working, finished, failed, misused };
constexpr unsigned kStatusBits = 2;

struct Place {
  std::size_t index = 0;
  std::size_t count = 1;
};

const wm_transport* transport;  // Null while this process is alone.
Place place;
std::size_t chosen_threads;

Place place_by_launcher() {
  constexpr std::array<std::array<const char*, 2>, 4> kVariables{{
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
      {"PMI_RANK", "PMI_SIZE"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
  }};
  // The shell of `srun --pty` has these variables too, but what is typed there runs only once.
  const char* wanted = std::getenv("WMPREDICT_MPI");
  if (isatty(STDIN_FILENO) != 0 || (wanted != nullptr && std::string_view(wanted) == "0")) return {};
  for (const auto& names : kVariables) {
    const char* index = std::getenv(names[0]);
    const char* count = std::getenv(names[1]);
    if (index == nullptr || count == nullptr) continue;
    const Place found{std::strtoul(index, nullptr, 10), std::strtoul(count, nullptr, 10)};
    return found.index < found.count ? found : Place{};
  }
  return {};
}

void leave() {
  if (transport != nullptr) std::exchange(transport, nullptr)->finish();
  if (place.index == 0) place = {};
}

/// Ends the team unless all are working. Raises the error of the first process that has one.
std::vector<std::string> exchange_with(Status status, std::span<const std::string_view> outgoing) {
  std::vector<std::uint64_t> announced;
  std::vector<wm_message> sent;
  for (const std::string_view bytes : outgoing) {
    announced.push_back(bytes.size() << kStatusBits | static_cast<std::uint64_t>(status));
    sent.push_back({const_cast<char*>(bytes.data()), bytes.size()});
  }
  std::vector<std::uint64_t> expected(place.count);
  transport->exchange_numbers(announced.data(), expected.data());

  std::vector<std::string> incoming(place.count);
  std::vector<wm_message> received;
  std::vector<Status> statuses;
  for (std::size_t peer = 0; peer < incoming.size(); ++peer) {
    incoming[peer].resize(expected[peer] >> kStatusBits);
    received.push_back({incoming[peer].data(), incoming[peer].size()});
    statuses.push_back(static_cast<Status>(expected[peer] % (1 << kStatusBits)));
  }
  transport->exchange_messages(sent.data(), received.data());

  const bool agreed = std::ranges::count(statuses, status) == std::ssize(statuses);
  if (!agreed || status != Status::working) leave();
  if (status >= Status::failed || agreed) return incoming;
  for (std::size_t peer = 0; peer < statuses.size(); ++peer) {
    if (statuses[peer] == Status::misused) throw UsageError("{}", incoming[peer]);
    if (statuses[peer] == Status::failed) throw Error("{}", incoming[peer]);
  }
  throw Error("an analysis process finished while others still worked. Check that all see the same files.");
}

void finish_with(Status status, std::string_view message) {
  if (transport != nullptr) exchange_with(status, std::vector(place.count, message));
}

/// Returns why the processes cannot work together, if they cannot.
std::optional<std::string> join(const std::string& module) {
  void* library = dlopen(module.c_str(), RTLD_NOW | RTLD_GLOBAL);  // MPI's plug-ins need its symbols.
  void* symbol = library != nullptr ? dlsym(library, WM_TRANSPORT_SYMBOL) : nullptr;
  if (symbol == nullptr) return dlerror();
  transport = static_cast<const wm_transport*>(symbol);
  int index = 0;
  int count = 0;
  transport->start(&index, &count);
  if (static_cast<std::size_t>(count) != place.count)
    return "it was built with another MPI than this launcher's";
  place.index = index;
  return std::nullopt;
}

/// A launcher may also give each process a job of its own.
bool all_have_one_command() {
  std::string command;
  std::getline(std::ifstream("/proc/self/cmdline"), command, static_cast<char>(0xff));
  const std::vector<std::string> commands = gather(command);
  return std::ranges::count(commands, command) == std::ssize(commands);
}

}  // namespace

int run(const std::function<int()>& analysis, const Options& options) {
  chosen_threads = options.threads;
  place = place_by_launcher();
  if (place.count > 1) {
    if (const auto problem = join(options.mpi_module)) {
      leave();
      if (!is_leader()) return 0;
      const std::string warning = fmt::format(
          "only the first process works, because wmpredict cannot use MPI here: {}. Build it with the "
          "launcher's MPI, or leave the launcher out.",
          *problem);
      options.warn ? options.warn(warning) : fmt::print(stderr, "warning: {}\n", warning);
    } else if (!all_have_one_command()) {
      leave();
      place = {};
      chosen_threads = std::max<std::size_t>(chosen_threads, 1);
    }
  }
  // A launcher ends the job at the first failure, so only the leader may fail, after it has said why.
  try {
    const int status = analysis();
    return go_on_alone() ? status : 0;
  } catch (const std::exception& error) {
    finish_with(dynamic_cast<const UsageError*>(&error) != nullptr ? Status::misused : Status::failed,
                error.what());
    if (is_leader()) throw;
    return 0;
  }
}

std::size_t process_count() { return place.count; }
std::size_t process_index() { return place.index; }

std::size_t thread_count() {
  if (chosen_threads != 0) return chosen_threads;
  cpu_set_t cores;
  if (place.count > 1 || sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return std::min<std::size_t>(CPU_COUNT(&cores), kMostDefaultThreads);
}

bool go_on_alone() {
  finish_with(Status::finished, "");
  return is_leader();
}

std::vector<std::string> exchange_bytes(std::span<const std::string_view> outgoing) {
  if (outgoing.size() != place.count)
    throw std::invalid_argument("an exchange needs one value for each process");
  if (place.count == 1) return {std::string(outgoing.front())};
  if (transport == nullptr) throw std::logic_error("the team has ended");
  return exchange_with(Status::working, outgoing);
}

}  // namespace wm::parallel
