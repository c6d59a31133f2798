#include "model/plan/obstacle.h"

#include <algorithm>
#include <cmath>

#include "model/base/lists.h"

namespace wm::plan {
namespace {

/// Of the worst rank's components. One that every rank has can outweigh a larger one of a single rank.
constexpr std::size_t kSuspects = 8;
constexpr int kHalvings = 24;

fit::Model with_share_of(const std::string& name, double share, fit::Model model) {
  for (fit::Component& component : model.components) {
    if (component.name != name) continue;
    component.estimate.staircase.step *= share;
    component.estimate.staircase.floor *= share;
    for (fit::Alternative& alternative : component.estimate.alternatives) {
      for (fit::Summand& summand : alternative.law.summands) {
        summand.coefficient *= share;
        for (double& error : summand.errors) error *= share;
      }
    }
  }
  return model;
}

}  // namespace

Obstacle obstacle_to(const Layout& layout) {
  Obstacle obstacle;
  obstacle.layout = layout;
  if (layout.too_many_nodes) {
    obstacle.cause = Obstacle::Cause::node_count;
    return obstacle;
  }
  obstacle.broken_limit = layout.broken_limit();
  if (!obstacle.broken_limit.empty()) {
    obstacle.cause = Obstacle::Cause::system_limit;
    return obstacle;
  }
  const fit::Figure node = layout.node();
  const double limit = layout.prediction.job.limit.value_or(node.high);
  obstacle.cause = node.bytes > limit ? Obstacle::Cause::memory : Obstacle::Cause::uncertainty;
  obstacle.excess_bytes = std::max(node.high - limit, 0.0);
  return obstacle;
}

// Asks the model again with each suspect shrunk, since another phase or rank may then become the peak.
std::optional<Culprit> culprit_of(const Layouts& layouts, const Obstacle& obstacle) {
  if (obstacle.cause != Obstacle::Cause::memory) return std::nullopt;
  const fit::Model& model = layouts.model();
  const predict::Target target = layouts.target_of(obstacle.layout);
  const predict::Prediction prediction = predict::predict(model, target);
  const double excess_bytes = obstacle.excess_bytes;
  const fit::Figure node = prediction.node.value_or(prediction.resident);
  const auto node_with = [&](const std::string& name, double share) {
    const predict::Prediction shrunk = predict::assess(with_share_of(name, share, model), target);
    return shrunk.node.value_or(shrunk.resident);
  };
  Culprit culprit;
  for (const fit::Share& suspect : first_of(prediction.components, kSuspects)) {
    const double saving = node.bytes - node_with(suspect.name, 0).bytes;
    if (saving > culprit.node_bytes) culprit = {suspect.name, suspect.law, saving};
  }
  if (prediction.transport && prediction.transport->estimate.node.bytes > culprit.node_bytes) {
    const system::TransportEstimate& transport = prediction.transport->estimate;
    culprit = {transport.transport, "", transport.node.bytes};
    if (excess_bytes < transport.node.bytes) culprit.must_lose = excess_bytes / transport.node.bytes;
    return culprit;
  }
  if (culprit.name.empty()) return std::nullopt;

  const auto is_enough = [&](double kept) {
    return node_with(culprit.name, kept).high <= node.high - excess_bytes;
  };
  if (!is_enough(0)) return culprit;
  double kept = 0;
  for (int halving = 1; halving <= kHalvings; ++halving) {
    if (const double more = kept + std::ldexp(1, -halving); is_enough(more)) kept = more;
  }
  culprit.must_lose = 1 - kept;
  return culprit;
}

}  // namespace wm::plan
