#include "model/system/stack_file.h"

#include <fmt/core.h>

#include "model/system/yaml_entry.h"

namespace wm::system {
namespace {

/// `{bytes: 8256, source: rc_iface.c}`: the first key is the type, the second the basis.
Constant read_constant(const Entry& entry) {
  constexpr std::pair<const char*, Constant::Type> kTypes[] = {{"bytes", Constant::Type::bytes},
                                                               {"count", Constant::Type::count},
                                                               {"factor", Constant::Type::factor},
                                                               {"flag", Constant::Type::flag},
                                                               {"text", Constant::Type::text}};
  entry.allow_only({"bytes", "count", "factor", "flag", "text", "source", "measured", "estimated"});
  Constant constant;
  for (const auto& [key, type] : kTypes) {
    if (const Entry* value = entry.find(key)) {
      constant.type = type;
      constant.assign(value->text());
    }
  }
  for (const Basis basis : {Basis::source, Basis::measured, Basis::estimated}) {
    if (const Entry* source = entry.find(name_of(basis))) {
      constant.basis = basis;
      constant.source = source->text();
    }
  }
  if (constant.text.empty() || constant.source.empty()) entry.fail("needs a value and its source");
  return constant;
}

Knob read_knob(const Entry& entry) {
  entry.allow_only({"set", "how", "price"});
  Knob knob;
  for (const Entry& setting : entry.at("set").children()) knob.settings[setting.key()] = setting.text();
  if (const Entry* how = entry.find("how")) knob.how = how->text();
  knob.price = entry.at("price").text();
  return knob;
}

/// Returns the layer's title.
std::string add_layer(MpiStack& stack, std::string_view name, const std::filesystem::path& config_dir) {
  const Entry file = Entry::load(config_dir / "mpi" / fmt::format("{}.yaml", name));
  file.allow_only({"title", "constants", "knobs"});
  for (const Entry& entry : file.at("constants").children())
    stack.constants.declare(entry.key(), read_constant(entry));
  if (const Entry* knobs = file.find("knobs")) {
    for (const Entry& entry : knobs->children()) stack.knobs.push_back(read_knob(entry));
  }
  return file.at("title").text();
}

}  // namespace

MpiStack load_stack(Library library, Transport transport, const std::filesystem::path& config_dir) {
  MpiStack stack;
  stack.library = library;
  stack.transport = transport;
  add_layer(stack, "common", config_dir);
  stack.title = add_layer(stack, name_of(library), config_dir);
  stack.title += " over " + add_layer(stack, name_of(transport), config_dir);
  return stack;
}

}  // namespace wm::system
