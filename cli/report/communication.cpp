#include "cli/report/communication.h"

#include <fmt/core.h>

#include "cli/report/json.h"
#include "cli/report/terminal.h"
#include "model/base/text.h"
#include "model/system/collectives.h"

namespace wm::cli {

void print_communication(const communication::Observation& run) {
  double objects = 0;
  for (const auto& entry : run.objects) objects += entry.second.count;
  print_heading("Communication");
  print_paragraph(fmt::format(
      "A rank has up to {} besides those of collectives ({:.1f} on average), {} of its own and {}.",
      counted(run.most_peers(), "peer"), run.mean_peers(), counted(objects, "communicator"),
      counted(run.most_pending_requests, "pending request")));
}

Json communication_json(const communication::Observation& run) {
  Json collectives = Json::array();
  for (const auto& [key, calls] : run.calls) {
    collectives.push_back({{"operation", system::name_of(key.first)},
                           {"span", communication::name_of(key.second)},
                           {"size", whole(calls.size)},
                           {"calls", calls.calls},
                           {"min_bytes", calls.smallest.bytes},
                           {"max_bytes", calls.largest.bytes}});
  }
  Json communicators = Json::array();
  for (const auto& [key, objects] : run.objects) {
    communicators.push_back({{"kind", communication::name_of(key.first)},
                             {"span", communication::name_of(key.second)},
                             {"size", whole(objects.size)},
                             {"max_live", whole(objects.count)}});
  }
  return {{"peers", run.peers},
          {"max_one_sided_peers", whole(run.most_one_sided_peers)},
          {"max_pending_requests", whole(run.most_pending_requests)},
          {"communicators", communicators},
          {"collectives", collectives}};
}

}  // namespace wm::cli
