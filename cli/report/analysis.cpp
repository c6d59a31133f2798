#include "cli/report/analysis.h"

#include <fmt/core.h>

#include "cli/report/communication.h"
#include "cli/report/json.h"
#include "cli/report/terminal.h"
#include "model/base/text.h"
#include "model/base/units.h"
#include "model/trace/libraries.h"

namespace wm::cli {
namespace {

using Align = Table::Align;

constexpr std::size_t kShownComponents = 15;

std::string size_text(std::int64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

std::string share_text(std::int64_t part, std::int64_t total) {
  return fmt::format("{:.1f}%",
                     total > 0 ? 100.0 * static_cast<double>(part) / static_cast<double>(total) : 0.0);
}

void print_peaks(const profile::Analysis& analysis) {
  Table table(
      {{"Peak per rank"}, {"max", Align::right}, {"mean", Align::right}, {"min", Align::right}, {"worst"}});
  for (const auto& [name, spread] :
       {std::pair("heap", analysis.heap), std::pair("resident", analysis.resident)}) {
    table.add({name, size_text(spread.max_bytes), size_text(spread.mean_bytes), size_text(spread.min_bytes),
               fmt::format("rank {}", spread.max_rank)});
  }
  fmt::print("\n");
  table.print();
}

void print_holdings(const std::vector<profile::Holding>& holdings) {
  std::int64_t total = 0;
  for (const profile::Holding& holding : holdings) total += holding.bytes;
  Table table({{"size", Align::right}, {"share", Align::right}, {"kind"}, {"component"}});
  std::int64_t rest = total;
  for (const profile::Holding& holding :
       std::span(holdings).first(std::min(holdings.size(), kShownComponents))) {
    table.add({size_text(holding.bytes), share_text(holding.bytes, total),
               std::string(name_of(holding.component.kind)), holding.component.name});
    rest -= holding.bytes;
  }
  if (rest > 0) {
    table.add({size_text(rest), share_text(rest, total), "",
               fmt::format("{} smaller ones", holdings.size() - kShownComponents)});
  }
  table.print();
}

void print_resident_split(const trace::RankSummary& rank) {
  const trace::Resident& split = rank.peak_resident;
  print_heading(fmt::format("Resident set of rank {} at its peak: {}", rank.rank, size_text(split.total())));
  Table table({{"", Align::right}, {""}});
  table.add({size_text(split.anonymous - rank.static_bytes),
             "touched heap, allocator slack, stacks and private mappings"});
  table.add({size_text(rank.static_bytes), "static data"});
  table.add({size_text(split.file), "code and mapped files"});
  table.add({size_text(split.shared), "shared segments"});
  table.add({size_text(rank.tracer_bytes), "the tracer's own, left out of all figures"});
  table.print();
}

Json json_of(const profile::Spread& spread) {
  return {{"max_bytes", spread.max_bytes},
          {"mean_bytes", spread.mean_bytes},
          {"min_bytes", spread.min_bytes},
          {"max_rank", spread.max_rank}};
}

Json json_of(const std::vector<profile::Holding>& holdings) {
  Json list = Json::array();
  for (const profile::Holding& holding : holdings) {
    list.push_back({{"name", holding.component.name},
                    {"kind", name_of(holding.component.kind)},
                    {"bytes", holding.bytes}});
  }
  return list;
}

}  // namespace

void print_analysis(const trace::Run& run, const profile::Analysis& analysis, bool at_peak) {
  print_paragraph(
      fmt::format("{}: {} on {}, {} a rank{}", trace::file_name(run.program), counted(run.ranks, "rank"),
                  counted(static_cast<double>(run.hosts.size()), "node"),
                  counted(analysis.rank.threads, "thread"),
                  run.mpi_library.empty() ? "" : ", " + run.mpi_library),
      Style::bold);
  print_paragraph(shell_line(run.command), Style::dim);
  for (const auto& [name, value] : run.parameters)
    print_paragraph(fmt::format("{} = {}", name, value), Style::dim);
  if (!run.complete)
    print_paragraph("The run is incomplete, so these figures are lower bounds.", Style::caution);
  for (const profile::Failure& failure :
       std::span(analysis.failures).first(std::min<std::size_t>(analysis.failures.size(), 3))) {
    print_paragraph(fmt::format("Rank {} failed to allocate {} in {}.", failure.rank,
                                format_bytes(static_cast<double>(failure.bytes)), failure.name),
                    Style::bad);
  }
  print_peaks(analysis);

  print_heading(fmt::format("Heap of rank {} at {}{:.2f} s: {}, of which MPI {} ({})", analysis.rank.rank,
                            at_peak ? "its peak, " : "", analysis.seconds, size_text(analysis.heap_bytes),
                            size_text(analysis.mpi_heap_bytes),
                            share_text(analysis.mpi_heap_bytes, analysis.heap_bytes)));
  print_holdings(analysis.on_heap);
  if (!analysis.mappings.empty()) {
    print_heading("Resident in direct and shared mappings");
    print_holdings(analysis.mappings);
  }
  print_resident_split(analysis.rank);
  if (!run.others.empty()) {
    print_heading("Other processes, which are not ranks");
    Table table({{"heap", Align::right}, {"command"}});
    for (const trace::OtherProcess& other : run.others)
      table.add({size_text(other.peak_heap_bytes), other.command});
    table.print();
  }
}

void print_analysis_json(const trace::Run& run, const profile::Analysis& analysis,
                         const std::optional<communication::Observation>& communication) {
  Json failures = Json::array();
  for (const profile::Failure& failure : analysis.failures) {
    failures.push_back({{"rank", failure.rank}, {"name", failure.name}, {"bytes", failure.bytes}});
  }
  Json others = Json::array();
  for (const trace::OtherProcess& other : run.others)
    others.push_back({{"command", other.command}, {"heap_bytes", other.peak_heap_bytes}});
  const trace::RankSummary& rank = analysis.rank;
  print_json({{"ranks", run.ranks},
              {"complete", run.complete},
              {"heap", json_of(analysis.heap)},
              {"resident", json_of(analysis.resident)},
              {"program", run.program},
              {"command", run.command},
              {"parameters", run.parameters},
              {"hosts", run.hosts},
              {"exit_status", run.exit_status},
              {"exact", run.exact},
              {"rank", rank.rank},
              {"seconds", analysis.seconds},
              {"threads", rank.threads},
              {"communication", communication ? communication_json(*communication) : Json()},
              {"mpi_heap_bytes", analysis.mpi_heap_bytes},
              {"resident_split",
               {{"anonymous_bytes", rank.peak_resident.anonymous - rank.static_bytes},
                {"static_bytes", rank.static_bytes},
                {"file_bytes", rank.peak_resident.file},
                {"shared_bytes", rank.peak_resident.shared}}},
              {"node_shared_bytes", analysis.node_shared_bytes},
              {"tracer_bytes", rank.tracer_bytes},
              {"components", json_of(analysis.on_heap)},
              {"mappings", json_of(analysis.mappings)},
              {"failed_allocations", failures},
              {"other_processes", others},
              {"warnings", run.warnings}});
}

}  // namespace wm::cli
