#include "model/trace/merge/merge.h"

#include <algorithm>

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/trace/merge/call_tree.h"
#include "model/trace/merge/communication.h"
#include "model/trace/merge/rank.h"
#include "model/trace/merge/roster.h"
#include "model/trace/schema.h"
#include "model/trace/writer.h"

namespace wm::trace {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLaunchFile = "launch";
constexpr std::size_t kMaxOthers = 16;

std::vector<std::string> arguments_of(const format::Process& process) {
  std::string_view all(process.arguments.data(), process.arguments.size());
  all = all.substr(0, all.find_last_not_of('\0') + 1);
  const auto words = split(all, std::string_view("\0", 1));
  return {words.begin(), words.end()};
}

std::optional<Part> read_or_warn(const PartFile& file, std::vector<std::string>& warnings) {
  try {
    return read_part(file.path);
  } catch (const Malformed& cause) {
    warnings.push_back(fmt::format("{} was left out: {}.", file.path.filename().string(), cause.what()));
    return std::nullopt;
  }
}

std::vector<OtherProcess> largest_of(const std::vector<PartFile>& files) {
  std::vector<OtherProcess> others;
  std::vector<std::string> ignored;
  for (const PartFile& file : files) {
    if (const auto part = read_or_warn(file, ignored)) {
      others.push_back({shell_line(arguments_of(file.process)), summary_of(*part, 0).peak_heap_bytes});
    }
  }
  std::ranges::stable_sort(others, std::greater(), &OtherProcess::peak_heap_bytes);
  others.resize(std::min(others.size(), kMaxOthers));
  return others;
}

template <typename Predicate>
const format::Process* first_rank_that(const Roster& roster, Predicate predicate) {
  const auto found = std::ranges::find_if(roster.ranks, predicate, &PartFile::process);
  return found != roster.ranks.end() ? &found->process : nullptr;
}

/// One of each kind, however many ranks it concerns.
void warn_of_limits(const Roster& roster, std::vector<std::string>& warnings) {
  using format::Process;
  if (first_rank_that(roster, [](const Process& rank) { return rank.allocator_hidden != 0; }) != nullptr) {
    warnings.emplace_back(
        "The program has a malloc of its own that comes before the tracer's, so its heap is not seen. "
        "Link the allocator dynamically, and put the tracer first in LD_PRELOAD.");
  }
  if (const Process* rank = first_rank_that(roster, [](const Process& p) { return p.write_error != 0; })) {
    warnings.push_back(
        fmt::format("The tracer could not write all its files on {}: {}. If the run is incomplete, its last "
                    "seconds may be missing. "
                    "Check the output directory and {} (default {}).",
                    text_of(rank->host), std::strerror(rank->write_error), format::kLiveDirectoryVariable,
                    format::kDefaultLiveDirectory));
  }
  if (const Process* rank = first_rank_that(roster, [](const Process& p) { return p.gave_up != 0; })) {
    warnings.push_back(
        fmt::format("The tracer ran out of room for its tables in rank {}, so some blocks are missing. Check "
                    "`ulimit -v`.",
                    rank->rank));
  }
}

Run describe_run(const Roster& roster, const Launch& launch) {
  const format::Process& first = roster.ranks.front().process;
  Run run;
  run.command = launch.command.empty() ? arguments_of(first) : launch.command;
  run.parameters = launch.parameters;
  const std::string version = text_of(first.mpi_version);
  run.mpi_library = trim(std::string_view(version).substr(0, version.find_first_of(",\n")));
  std::ranges::replace(run.mpi_library, '\t', ' ');
  run.ranks = roster.world_size;
  run.start_unix_us = first.start_unix_us;
  for (const PartFile& rank : roster.ranks)
    run.start_unix_us = std::min(run.start_unix_us, rank.process.start_unix_us);
  run.exit_status = launch.exit_status.value_or(0);
  run.complete = !launch.interrupted;
  run.exact = first.exact != 0;
  run.others = largest_of(roster.others);
  run.warnings = roster.warnings;
  warn_of_limits(roster, run.warnings);
  return run;
}

/// Nothing, unless the rank's resident set dwarfs what was seen.
std::optional<std::string> unseen_memory_warning(const Part& part, const RankSummary& summary) {
  constexpr std::int64_t kNotableBytes = 64 << 20;
  const std::int64_t unseen = unexplained_bytes(part, summary);
  if (unseen < kNotableBytes || 2 * unseen < summary.peak_resident.anonymous ||
      part.process.allocator_hidden != 0) {
    return std::nullopt;
  }
  return fmt::format(
      "Rank {} held {} of resident memory that no recorded allocation explains. It may be in stack arrays, "
      "in "
      "free blocks that the allocator keeps, or in mappings made by raw system calls. It counts as resident, "
      "but has no component.",
      summary.rank, format_bytes(static_cast<double>(unseen)));
}

}  // namespace

void save_launch(const fs::path& directory, const Launch& launch) {
  Encoder encoder;
  encoder(launch.command, launch.parameters);
  write_file(directory / kLaunchFile, encoder.bytes());
}

Launch load_launch(const fs::path& directory) {
  Launch launch;
  const fs::path path = directory / kLaunchFile;
  if (!fs::exists(path)) return launch;
  const std::string bytes = read_file(path, kMaxChunkBytes);
  try {
    Decoder{bytes}(launch.command, launch.parameters);
  } catch (const Malformed& cause) {
    throw Error("{} is damaged: {}. Remove it, and give the parameters with --param.", path.string(),
                cause.what());
  }
  return launch;
}

std::optional<Run> merge(const fs::path& directory, const Launch& launch, const fs::path& output) {
  const Roster roster = choose_ranks(find_parts(directory));
  if (roster.ranks.empty()) return std::nullopt;
  Run run = describe_run(roster, launch);

  Writer writer(output);
  CallTree tree;
  std::map<std::string, std::uint32_t> host_numbers;
  std::uint32_t recorded = 0;
  std::optional<std::string> unseen_memory;
  for (const PartFile& file : roster.ranks) {
    const auto part = read_or_warn(file, run.warnings);
    if (!part) continue;
    if (recorded++ == 0 && !part->modules.empty()) run.program = text_of(part->modules.front().path);
    const std::uint64_t start_us = file.process.start_unix_us - run.start_unix_us;
    RankSummary summary = summary_of(*part, start_us);
    summary.rank = file.process.rank;
    const auto [host, is_new] = host_numbers.try_emplace(text_of(file.process.host), run.hosts.size());
    if (is_new) run.hosts.push_back(host->first);
    summary.host = host->second;
    if (!unseen_memory) unseen_memory = unseen_memory_warning(*part, summary);
    run.complete &= summary.complete && (part->failures.empty() || run.exit_status == 0);
    writer.add_rank(summary, history_of(*part, tree.add(*part), start_us));
    if (part->process.communication_recorded != 0)
      writer.add_communication(communication_of(*part, summary.rank, run.ranks));
  }
  if (recorded == 0)
    throw Error("no rank in {} can be read. {} Record the run again.", directory.string(),
                run.warnings.back());
  if (unseen_memory) run.warnings.push_back(*unseen_memory);
  if (recorded < run.ranks) {
    run.complete = false;
    run.warnings.push_back(
        fmt::format("Only {} of {} were recorded. The others were killed as they started, or did not get the "
                    "tracer: it and the output directory must be at the same paths on every node.",
                    format_count(recorded), counted(run.ranks, "rank")));
  }
  const Definitions definitions = tree.resolve(run.warnings);
  writer.finish(run, definitions);
  return run;
}

void clean_up(const fs::path& directory) {
  std::error_code ignored;
  fs::remove(directory / kLaunchFile, ignored);
  remove_parts(directory);
}

}  // namespace wm::trace
