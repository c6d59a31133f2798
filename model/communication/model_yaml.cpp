#include "model/communication/model_yaml.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <cmath>

#include "model/base/text.h"
#include "model/base/units.h"
#include "model/base/yaml_fields.h"
#include "model/system/collectives.h"

namespace wm::communication {
namespace {

using communication::name_of;
using system::name_of;
using yaml::flag;
using yaml::number;
using yaml::text;

constexpr std::size_t kMaxEntries = 256;
constexpr double kLargest = 1e60;
constexpr double kLargestExponent = 4;

/// "4096 * (ranks)^-1"
std::string text_of(const PowerLaw& law) {
  std::string text = fmt::format("{:.10g}", law.coefficient);
  for (const auto& [name, exponent] : law.exponents) text += fmt::format(" * {}^{:.10g}", name, exponent);
  return text;
}

[[noreturn]] void refuse(const YAML::Node& map, const char* key, const char* expected) {
  yaml::refuse(map, fmt::format("'{}' must be {}", key, expected));
}

PowerLaw power_law(const YAML::Node& map, const char* key) {
  const std::string source = text(map, key);
  const std::vector<std::string_view> factors = split(source, "*");
  PowerLaw law{parse_number(factors.front()).value_or(-1)};
  bool sound = law.coefficient >= 0 && law.coefficient <= kLargest;
  for (std::size_t i = 1; i < factors.size(); ++i) {
    const std::vector<std::string_view> sides = split(factors[i], "^");
    const double exponent = sides.size() == 2 ? parse_number(sides[1]).value_or(kLargest) : kLargest;
    law.exponents[std::string(trim(sides[0]))] = exponent;
    sound &= std::abs(exponent) <= kLargestExponent;
  }
  if (!sound) refuse(map, key, "a law such as 2 * (ranks)^0.5");
  return law;
}

template <typename Enum>
Enum choice(const YAML::Node& map, const char* key, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (name_of(static_cast<Enum>(value)) == text(map, key)) return static_cast<Enum>(value);
  }
  refuse(map, key, "a name that wmpredict knows");
}

YAML::Node list(const YAML::Node& map, const char* key) {
  const YAML::Node node = yaml::field(map, key);
  if (!node.IsSequence() || node.size() > kMaxEntries) refuse(map, key, "a list of up to 256 entries");
  return node;
}

template <typename Item, typename EmitFields>
void emit_list(YAML::Emitter& out, const char* key, const std::vector<Item>& items, EmitFields emit_fields) {
  out << key << (items.empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
  for (const Item& item : items) {
    out << YAML::Flow << YAML::BeginMap;
    emit_fields(item);
    out << YAML::EndMap;
  }
  out << YAML::EndSeq;
}

}  // namespace

void emit_model(const Model& model, YAML::Emitter& out) {
  const auto plain = [](double value) { return fmt::format("{}", value); };
  out << YAML::BeginMap << "root" << model.has_root << "pending_requests" << text_of(model.pending_requests);
  emit_list(out, "peers", model.peers, [&](const PeerLaw& law) {
    out << "topology" << std::string(law.topology->name) << "mean_scale" << plain(law.mean_scale)
        << "most_scale" << plain(law.most_scale);
  });
  emit_list(out, "communicators", model.objects, [&](const ObjectLaw& law) {
    out << "kind" << std::string(name_of(law.kind)) << "span" << std::string(name_of(law.span)) << "size"
        << text_of(law.size) << "count" << text_of(law.count);
  });
  emit_list(out, "collectives", model.calls, [&](const CallLaw& law) {
    out << "operation" << std::string(name_of(law.operation)) << "span" << std::string(name_of(law.span))
        << "size" << text_of(law.size) << "smallest" << text_of(law.smallest_bytes) << "largest"
        << text_of(law.largest_bytes) << "smallest_element" << plain(law.smallest_element)
        << "largest_element" << plain(law.largest_element);
    if (law.in_place) out << "in_place" << true;
    if (law.root_moves) out << "root_moves" << true;
  });
  out << YAML::EndMap;
}

Model parse_model(const YAML::Node& section) {
  Model model;
  model.pending_requests = power_law(section, "pending_requests");
  model.has_root = flag(section, "root");
  for (const YAML::Node& law : list(section, "peers")) {
    const Topology* topology = topology_called(text(law, "topology"));
    if (topology == nullptr) refuse(law, "topology", "a name that wmpredict knows");
    model.peers.push_back({topology, number(law, "mean_scale", 0), number(law, "most_scale", 0)});
  }
  for (const YAML::Node& law : list(section, "communicators")) {
    model.objects.push_back({choice(law, "kind", ObjectKind::window), choice(law, "span", Span::self),
                             power_law(law, "size"), power_law(law, "count")});
  }
  for (const YAML::Node& law : list(section, "collectives")) {
    model.calls.push_back({choice(law, "operation", Operation::comm_split), choice(law, "span", Span::self),
                           power_law(law, "size"), power_law(law, "smallest"), power_law(law, "largest"),
                           number(law, "smallest_element", 1), number(law, "largest_element", 1),
                           flag(law, "in_place"), flag(law, "root_moves")});
  }
  return model;
}

}  // namespace wm::communication
