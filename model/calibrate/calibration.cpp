#include "model/calibrate/calibration.h"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>

#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::calibrate {
namespace {

using system::Calibration;
using system::Traffic;

/// Another program's messages touch other pages than the probe's, so no fit is trusted further.
constexpr double kLeastError = 0.15;
/// Runs repeat to about this, relatively, so smaller residuals do not argue for another term.
constexpr double kNoise = 0.003;

struct Term {
  double Calibration::*coefficient;
  double (*value)(const Traffic&);
};

double one(const Traffic& /*traffic*/) { return 1; }
double world_ranks(const Traffic& traffic) { return traffic.ranks; }
double local_ranks(const Traffic& traffic) { return traffic.ranks_per_node; }
double local_pairs(const Traffic& traffic) { return traffic.ranks_per_node * traffic.ranks_per_node; }
double on_node_peers(const Traffic& traffic) { return traffic.peers.on_node; }
double off_node_peers(const Traffic& traffic) { return traffic.peers.off_node; }
double local_connections(const Traffic& traffic) { return traffic.ranks_per_node * traffic.peers.on_node; }

double communicators(const Traffic& traffic) {
  double count = 0;
  for (const system::Communicators& some : traffic.communicators) count += some.count;
  return count;
}

double members(const Traffic& traffic) { return communicators(traffic) * traffic.ranks; }

/// Tries every set of terms, and keeps the one with the best Bayesian information criterion.
void fit_terms(std::span<const Measurement> runs, double Measurement::*figure, const std::vector<Term>& terms,
               Calibration& calibration) {
  const auto rows = static_cast<Eigen::Index>(runs.size());
  const auto count = static_cast<double>(rows);
  double best = system::kUnlimited;
  for (unsigned set = 1; set < 1U << terms.size(); ++set) {
    std::vector<Term> chosen;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if ((set >> i & 1) != 0) chosen.push_back(terms[i]);
    }
    Eigen::MatrixXd design(rows, chosen.size());
    Eigen::VectorXd wanted(rows);
    for (Eigen::Index row = 0; row < rows; ++row) {
      const double scale = std::max(runs[row].*figure, kKiB);
      wanted[row] = runs[row].*figure / scale;
      for (Eigen::Index column = 0; column < design.cols(); ++column)
        design(row, column) = chosen[column].value(runs[row].traffic) / scale;
    }
    const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> solver(design);
    if (solver.rank() < design.cols()) continue;
    const Eigen::VectorXd solution = solver.solve(wanted);
    const double variance = (design * solution - wanted).squaredNorm() / count + kNoise * kNoise;
    const double score = count * std::log(variance) + static_cast<double>(chosen.size()) * std::log(count);
    if (solution.minCoeff() < 0 || score >= best - 1e-6) continue;
    best = score;
    for (const Term& term : terms) calibration.*term.coefficient = 0;
    for (Eigen::Index i = 0; i < solution.size(); ++i)
      calibration.*chosen[i].coefficient = std::round(solution[i]);
  }
}

}  // namespace

Calibration fit_calibration(std::span<const Measurement> runs) {
  const Traffic& largest =
      std::ranges::max_element(runs, {}, [](const Measurement& run) { return run.traffic.ranks; })->traffic;
  Calibration calibration{largest.ranks, largest.ranks_per_node, kLeastError};
  std::vector<Term> own{{&Calibration::fixed, one},
                        {&Calibration::per_local_rank, local_ranks},
                        {&Calibration::per_on_node_peer, on_node_peers},
                        {&Calibration::per_communicator, communicators},
                        {&Calibration::per_communicator_member, members}};
  if (calibration.spans_nodes()) {
    own.push_back({&Calibration::per_world_rank, world_ranks});
    own.push_back({&Calibration::per_off_node_peer, off_node_peers});
  }
  fit_terms(runs, &Measurement::private_bytes, own, calibration);
  // The splits' own messages touch more pages, and that would drown the small term for each local rank.
  std::vector<Measurement> without_splits(runs.begin(), runs.end());
  std::erase_if(without_splits, [](const Measurement& run) { return communicators(run.traffic) > 0; });
  fit_terms(without_splits, &Measurement::shared_bytes,
            {{&Calibration::shared_fixed, one},
             {&Calibration::shared_per_local_rank, local_ranks},
             {&Calibration::shared_per_on_node_peer, on_node_peers}},
            calibration);
  fit_terms(runs, &Measurement::node_shared_bytes,
            {{&Calibration::node_fixed, one},
             {&Calibration::node_per_rank, local_ranks},
             {&Calibration::node_per_connection, local_connections},
             {&Calibration::node_per_rank_pair, local_pairs}},
            calibration);
  return calibration;
}

Comparison compare(const system::System& system, const Measurement& measured) {
  const system::TransportEstimate estimate = estimate_transport(system, measured.traffic);
  Comparison comparison{measured, estimate.rank.bytes, estimate.node.bytes};
  for (const system::Part& part : estimate.parts) {
    if (part.kind == system::PartKind::launcher) comparison.node_bytes -= part.amount.bytes;
  }
  return comparison;
}

std::string generic_system_for(std::string_view mpi_library) {
  if (contains(mpi_library, "MVAPICH")) return "mvapich2";
  if (contains(mpi_library, "Intel")) return "intel-mpi-ucx";
  return contains(mpi_library, "MPICH") ? "mpich-ucx" : system::kDefaultSystem;
}

std::string system_file(const std::string& base, const std::string& description,
                        const Calibration& calibration) {
  YAML::Emitter out;
  out << YAML::BeginMap << "format" << system::kSystemFormatVersion;
  out << "extends" << YAML::DoubleQuoted << base << "description" << YAML::DoubleQuoted << description;
  out << "calibration" << YAML::BeginMap;
  out << "ranks" << std::llround(calibration.ranks) << "ranks_per_node"
      << std::llround(calibration.ranks_per_node);
  out << "error" << fmt::format("{:.0f}%", 100 * calibration.error);
  for (const auto& [key, member] : system::calibration_sizes())
    out << key << fmt::format("{:.0f} B", calibration.*member);
  out << YAML::EndMap << YAML::EndMap;
  return fmt::format(
      "# Written by `wmpredict calibrate`: resident bytes that MPI held in the probe's runs.\n"
      "# Cores and memory come from the system that this extends; add a `node:` section if yours "
      "differ.\n{}\n",
      out.c_str());
}

}  // namespace wm::calibrate
