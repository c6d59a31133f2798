// TAU writes one text profile for each thread. Memory is among its user events:
//
//   "name" count max min mean sumsqr
#include <algorithm>
#include <set>

#include "model/base/error.h"
#include "model/base/files.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/importers/numbers.h"
#include "model/importers/plain_text.h"
#include "model/importers/readers.h"

namespace wm::importers {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFilePrefix = "profile.";
constexpr std::string_view kPeakEvent = "Peak Memory Usage Resident Set Size (VmHWM) (KB)";
constexpr std::string_view kResidentEvent = "Memory Footprint (VmRSS) (KB)";
constexpr std::string_view kHeapEvent = "Heap Memory Used (KB)";

/// The events are levels of the whole process, so its threads give a maximum and not a sum.
struct Process {
  std::string host;
  std::string program;
  double heap = 0;
  double resident = 0;
  bool has_peak_event = false;
};

bool starts_profile(std::string_view line) {
  const std::vector<std::string> words = words_of(line.substr(0, 200));
  return words.size() > 1 && is_digits(words[0]) && words[1].starts_with("templated_functions");
}

std::string attribute(std::string_view profile, std::string_view name) {
  const std::string opening = fmt::format("<name>{}</name><value>", name);
  const std::size_t at = profile.find(opening);
  if (at == std::string_view::npos) return "";
  profile.remove_prefix(at + opening.size());
  return std::string(profile.substr(0, profile.find('<')));
}

void add_profile(std::string_view profile, const std::string& name, Process& process) {
  const auto refuse = [&] {
    throw Error("{} is not a whole TAU profile. Check that it was copied in full.", name);
  };
  if (!starts_profile(trim(profile)) || !contains(profile, " aggregates")) refuse();
  if (process.host.empty()) process.host = attribute(profile, "Hostname");
  if (process.program.empty()) process.program = fs::path(attribute(profile, "Executable")).filename();
  double unread = 0;
  for (const std::string_view untrimmed : split(profile.substr(profile.rfind(" aggregates")), "\n")) {
    const std::string_view line = trim(untrimmed);
    if (line.ends_with(" userevents")) unread = parse_number(line.substr(0, line.find(' '))).value_or(0);
    if (!line.starts_with('"')) continue;
    --unread;
    const std::vector<std::string> numbers = words_of(line.substr(line.rfind('"') + 1));
    if (numbers.size() != 5) refuse();
    // The same event is repeated for each call path, which a maximum does not mind.
    const std::string_view event = line.substr(1);
    const bool is_resident = event.starts_with(kPeakEvent) || event.starts_with(kResidentEvent);
    if ((!is_resident && !event.starts_with(kHeapEvent)) || numbers[0] == "0") continue;
    const double bytes = parse_number(numbers[1]).value_or(-1) * kKiB;
    if (bytes != 0 && !is_size(bytes)) refuse();
    double& peak = is_resident ? process.resident : process.heap;
    peak = std::max(peak, bytes);
    process.has_peak_event |= event.starts_with(kPeakEvent);
  }
  if (unread > 0) refuse();
}

void add_run(const std::map<std::string, Process>& processes, Import& result) {
  Measurement run;
  run.source = result.name;
  run.ranks = static_cast<double>(processes.size());
  std::map<std::string, double> ranks_on;
  bool has_peak_event = false;
  for (const auto& [key, process] : processes) {
    run.heap = std::max(run.heap, process.heap);
    run.resident = std::max(run.resident, process.resident);
    if (run.program.empty()) run.program = process.program;
    if (!process.host.empty()) run.ranks_per_node = std::max(run.ranks_per_node, ++ranks_on[process.host]);
    if (process.heap + process.resident == 0) result.skipped["no memory events"].push_back("rank " + key);
    has_peak_event |= process.has_peak_event;
  }
  if (run.heap + run.resident == 0) {
    throw Error("{} is a TAU profile with no memory data. Run it again with TAU_TRACK_MEMORY_FOOTPRINT=1.",
                result.name);
  }
  std::vector<std::string> events;
  if (run.resident > 0) events.emplace_back(has_peak_event ? "VmHWM" : "VmRSS");
  if (run.heap > 0) events.emplace_back("Heap Memory Used");
  result.format = "TAU's " + list_in_words(events);
  if (!has_peak_event)
    result.warnings.emplace_back(
        "TAU only sampled memory, and may have missed the peak. TAU_TRACK_MEMORY_FOOTPRINT=1 records it.");
  result.runs.push_back(std::move(run));
}

}  // namespace

std::optional<std::string> tau_prefix(const fs::path& file) {
  const std::string name = file.filename();
  const std::size_t at = name.rfind(kFilePrefix);
  if (at == std::string::npos) return std::nullopt;
  const auto numbers = split(std::string_view(name).substr(at + kFilePrefix.size()), ".");
  if (numbers.size() != 3 || !std::ranges::all_of(numbers, is_digits)) return std::nullopt;
  return name.substr(0, at);
}

bool read_tau_directory(const fs::path& directory, const std::string& prefix, Import& result) {
  std::map<std::string, Process> processes;
  std::set<fs::path> metrics;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const fs::path& file = entry.path();
    const std::string name = file.filename();
    if (name.starts_with("MULTI__")) metrics.insert(file);
    if (tau_prefix(file) != prefix) continue;
    const std::string numbers = name.substr(prefix.size() + kFilePrefix.size());
    add_profile(to_plain_text(read_file(file, kMaxTextBytes), file), file,
                processes[numbers.substr(0, numbers.find('.'))]);
  }
  // With several metrics there is a directory for each, and all hold the same events.
  if (processes.empty()) return !metrics.empty() && read_tau_directory(*metrics.begin(), prefix, result);
  for (std::size_t rank = 0; rank < processes.size(); ++rank) {
    if (processes.contains(std::to_string(rank))) continue;
    throw Error(
        "{} has no TAU profile of rank {}, so the rank count is not known. Copy all of the run's profiles.",
        directory.string(), rank);
  }
  add_run(processes, result);
  return true;
}

bool read_tau_text(std::string_view text, Import& result) {
  if (!starts_profile(trim(text))) return false;
  std::vector<std::string> profiles;
  for (const std::string_view line : split(trim(text), "\n")) {
    if (profiles.empty() || starts_profile(line)) profiles.emplace_back();
    profiles.back().append(line).append("\n");
  }
  std::map<std::string, Process> processes;
  for (const std::string& profile : profiles) {
    const std::string pid = attribute(profile, "pid");
    const std::string key =
        pid.empty() ? std::to_string(processes.size()) : pid + " on " + attribute(profile, "Hostname");
    add_profile(profile, result.name, processes[key]);
  }
  add_run(processes, result);
  result.warnings.push_back(fmt::format(
      "The rank count is taken as the {} in it. To be sure, name the directory of TAU's own files.",
      processes.size() == 1 ? "one process" : fmt::format("{} processes", processes.size())));
  return true;
}

}  // namespace wm::importers
