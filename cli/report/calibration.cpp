#include "cli/report/calibration.h"

#include <fmt/core.h>

#include "cli/report/figures.h"
#include "cli/report/json.h"
#include "cli/report/terminal.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::cli {

using Align = Table::Align;

void print_calibration(std::span<const calibrate::Comparison> runs, std::size_t fitted,
                       const std::string& file) {
  print_paragraph("MPI's memory in the probe's runs, and how far the calibration is off", Style::bold);
  Table table({{"ranks", Align::right},
               {"peers", Align::right},
               {"comms", Align::right},
               {"a rank", Align::right},
               {"error", Align::right},
               {"a node", Align::right},
               {"error", Align::right},
               {""}});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const system::Traffic& traffic = runs[i].measured.traffic;
    table.add({format_count(traffic.ranks), format_count(traffic.peers.total()),
               format_count(traffic.communicators.empty() ? 0 : traffic.communicators.front().count),
               format_bytes(runs[i].measured.rank_bytes()), signed_percent(runs[i].rank_error()),
               format_bytes(runs[i].measured.node_bytes()), signed_percent(runs[i].node_error()),
               i < fitted ? "fitted" : "predicted"});
  }
  table.print();
  print_heading("Wrote " + file);
  print_next("wmpredict extrapolate --cores N --system " +
             shell_word(contains(file, ".") ? file : "./" + file));
}

void print_calibration_json(std::span<const calibrate::Comparison> runs, std::size_t fitted,
                            const std::string& file) {
  Json list = Json::array();
  for (const calibrate::Comparison& run : runs) {
    list.push_back({{"ranks", whole(run.measured.traffic.ranks)},
                    {"peers", whole(run.measured.traffic.peers.total())},
                    {"fitted", list.size() < fitted},
                    {"rank_bytes", whole(run.measured.rank_bytes())},
                    {"rank_bytes_by_kernel", whole(run.measured.kernel_bytes)},
                    {"rank_error", run.rank_error()},
                    {"node_bytes", whole(run.measured.node_bytes())},
                    {"node_error", run.node_error()}});
  }
  print_json({{"file", file}, {"runs", list}});
}

}  // namespace wm::cli
