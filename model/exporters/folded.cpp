// One rank's heap by call stack, as the folded lines that flame graphs are drawn from.
#include <algorithm>
#include <map>

#include "model/base/printable.h"
#include "model/exporters/export.h"
#include "model/exporters/text_file.h"
#include "model/trace/names.h"

namespace wm::exporters {
namespace {

/// A semicolon would start a frame, and a space before digits a count.
std::string folded_name(const trace::Definitions& definitions, const trace::Frame& frame) {
  std::string name = printable(trace::function_label(definitions, frame));
  std::ranges::replace(name, ';', ':');
  std::ranges::replace(name, ' ', '_');
  return name;
}

}  // namespace

void write_folded(const Source& source, const std::filesystem::path& path) {
  const trace::Definitions& definitions = source.trace().definitions();
  const std::vector<std::int64_t> live = source.live_heap();
  std::map<std::string, std::int64_t> stacks;
  for (std::uint32_t site = 0; site < live.size(); ++site) {
    if (live[site] <= 0) continue;
    std::string line;
    for (const trace::Frame* frame : definitions.stack_of(site))
      line.insert(0, ";" + folded_name(definitions, *frame));
    stacks[line.empty() ? kNoStack : line.substr(1)] += live[site];
  }
  TextFile file(path);
  for (const auto& [stack, bytes] : stacks) file.print("{} {}\n", stack, bytes);
  file.commit();
}

}  // namespace wm::exporters
