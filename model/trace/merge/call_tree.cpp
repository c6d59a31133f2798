#include "model/trace/merge/call_tree.h"

#include <fmt/format.h>

#include <optional>

#include "model/trace/libraries.h"
#include "model/trace/merge/symbols.h"

namespace wm::trace {
namespace {

/// The number of `key` in `numbers`. A new key gets the next place in `items`.
template <typename Numbers, typename Item>
std::uint32_t number_of(Numbers& numbers, const typename Numbers::key_type& key, std::vector<Item>& items,
                        const Item& item) {
  const auto [entry, added] = numbers.try_emplace(key, static_cast<std::uint32_t>(items.size()));
  if (added) items.push_back(item);
  return entry->second;
}

Module module_of(const format::Module& module) {
  return {text_of(module.path),
          fmt::format("{:02x}", fmt::join(module.build_id.begin(),
                                          module.build_id.begin() + module.build_id_size, ""))};
}

}  // namespace

std::uint32_t CallTree::module_number(const Module& module) {
  return number_of(module_numbers_, {module.path, module.build_id}, modules_, module);
}

std::vector<std::uint32_t> CallTree::add(const Part& part) {
  std::vector<std::uint32_t> modules;
  for (const format::Module& module : part.modules) modules.push_back(module_number(module_of(module)));

  std::vector<std::uint32_t> nodes(part.nodes.size());
  for (std::size_t id = 1; id < part.nodes.size(); ++id) {
    const format::Node node = part.nodes[id];
    const std::uint32_t local = format::module_of(node.location);
    const std::uint32_t module = local < modules.size() ? modules[local] : module_number({"[unknown]", ""});
    const Edge edge{nodes[node.parent], format::locate(module, format::offset_of(node.location))};
    nodes[id] = number_of(node_numbers_, edge, nodes_, edge);
  }

  std::vector<std::uint32_t> sites;
  for (const format::Site& site : part.sites) {
    const std::uint64_t key = std::uint64_t{nodes[site.node]} << 8 | static_cast<std::uint64_t>(site.space);
    sites.push_back(number_of(site_numbers_, key, sites_, Site{nodes[site.node], site.space}));
  }
  return sites;
}

Definitions CallTree::resolve(std::vector<std::string>& warnings) const {
  Definitions definitions{modules_, {}, {Node{}}, sites_};

  // In order of location, so that one binary is open at a time.
  std::map<format::Location, std::pair<std::uint32_t, std::uint32_t>> frame_ranges;
  for (std::size_t id = 1; id < nodes_.size(); ++id) frame_ranges[nodes_[id].second];
  std::optional<Symbols> symbols;
  std::uint32_t open_module = 0;
  for (auto& [location, range] : frame_ranges) {
    const std::uint32_t module = format::module_of(location);
    if (!symbols || module != open_module) {
      open_module = module;
      if (!symbols.emplace(modules_[module]).found() && modules_[module].path.starts_with('/')) {
        warnings.push_back(fmt::format(
            "{} was changed or removed before the trace was merged, so its functions have no names.",
            modules_[module].path));
      }
    }
    range.first = static_cast<std::uint32_t>(definitions.frames.size());
    for (Frame& frame : symbols->frames_at(format::offset_of(location))) {
      frame.module = module;
      frame.offset = format::offset_of(location);
      definitions.frames.push_back(std::move(frame));
    }
    range.second = static_cast<std::uint32_t>(definitions.frames.size());
  }

  std::vector<std::uint32_t> innermost(nodes_.size());
  for (std::size_t id = 1; id < nodes_.size(); ++id) {
    innermost[id] = innermost[nodes_[id].first];
    const auto [first, end] = frame_ranges[nodes_[id].second];
    for (std::uint32_t frame = first; frame < end; ++frame) {
      definitions.nodes.push_back({innermost[id], frame});
      innermost[id] = static_cast<std::uint32_t>(definitions.nodes.size() - 1);
    }
  }
  for (Site& site : definitions.sites) site.node = innermost[site.node];
  return definitions;
}

}  // namespace wm::trace
