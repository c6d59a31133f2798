#include "cli/report/json.h"
#include "cli/report/watch.h"

namespace wm::cli {
namespace {

using watch::Gauge;
using watch::View;

Json gauge_json(const Gauge& gauge) {
  Json object{{"host", gauge.host}};
  if (gauge.rank) object["rank"] = *gauge.rank;
  object.update({{"bytes", gauge.bytes},
                 {"peak_bytes", gauge.peak_bytes},
                 {"heap_bytes", gauge.heap_bytes},
                 {"peak_heap_bytes", gauge.peak_heap_bytes},
                 {"bytes_per_second", whole(gauge.bytes_per_second)},
                 {"limit_bytes", whole_or_null(gauge.limit)},
                 {"headroom_bytes", whole_or_null(gauge.headroom())},
                 {"seconds_to_limit", number_or_null(gauge.seconds_to_limit())}});
  return object;
}

Json gauges_json(const std::vector<Gauge>& gauges) {
  Json list = Json::array();
  for (const Gauge& gauge : gauges) list.push_back(gauge_json(gauge));
  return list;
}

Json peaks_json(const watch::Peaks& peaks) {
  if (peaks.ranks == 0) return nullptr;
  return {{"max_bytes", peaks.max_bytes},
          {"mean_bytes", peaks.mean_bytes()},
          {"min_bytes", peaks.min_bytes},
          {"max_rank", peaks.max_rank}};
}

Json costs_json(const watch::Costs& costs) {
  return {{"budget_bytes", costs.budget_bytes},           {"peak_bytes", costs.peak_bytes},
          {"queue_peak_bytes", costs.queue_peak_bytes},   {"samples", costs.samples},
          {"coarsened_samples", costs.coarsened_samples}, {"coarsest_seconds", costs.coarsest_seconds},
          {"dropped_samples", costs.dropped_samples},     {"dropped_files", costs.dropped_files},
          {"dropped_growth", costs.dropped_growth},       {"pausing", costs.is_pausing},
          {"paused_seconds", costs.paused_seconds},       {"pauses", costs.pauses},
          {"pause_timeouts", costs.pause_timeouts}};
}

Json view_json(const char* event, const View& view) {
  Json growing = Json::array();
  for (const watch::Growth& growth : view.growing) {
    growing.push_back({{"name", growth.name},
                       {"kind", growth.kind},
                       {"rank", growth.rank},
                       {"bytes", growth.bytes},
                       {"bytes_per_second", whole(growth.bytes_per_second)}});
  }
  Json object{
      {"event", event},
      {"seconds", view.seconds},
      {"ranks", view.world_size},
      {"running_ranks", view.running_ranks},
      {"stalled_ranks", view.stalled_ranks},
      {"heap", peaks_json(view.heap)},
      {"resident", peaks_json(view.resident)},
      {"headroom_bytes", whole_or_null(view.fullest ? view.fullest->headroom() : std::nullopt)},
      {"seconds_to_limit", number_or_null(view.soonest ? view.soonest->seconds_to_limit() : std::nullopt)},
      {"growing", growing},
      {"watcher", costs_json(view.costs)}};
  object["by_node"] = gauges_json(view.nodes);
  object["by_rank"] = gauges_json(view.ranks);
  return object;
}

void print_line(const Json& object) { std::puts(text_of(object).c_str()); }

class JsonOutput : public WatchOutput {
 public:
  void status(const View& view) override { print_line(view_json("status", view)); }

  void warning(const View& view, const Gauge& gauge) override {
    Json object{{"event", "warning"}, {"seconds", view.seconds}, {"message", gauge_in_words(gauge)}};
    object.update(gauge_json(gauge));
    print_line(object);
  }

  void command_ended(int status) override { print_line({{"event", "command"}, {"status", status}}); }

  void end(const View& view, const std::string& why) override {
    Json object = view_json("end", view);
    object["why"] = why;
    print_line(object);
  }
};

}  // namespace

std::unique_ptr<WatchOutput> make_watch_json() { return std::make_unique<JsonOutput>(); }

}  // namespace wm::cli
