#include "model/profile/wrappers.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "model/base/text.h"

namespace wm::profile {
namespace {

constexpr int kMaxLayers = 8;
constexpr std::size_t kCallersPerPlace = 4;

enum class Verdict { owner, probable_wrapper, wrapper };

struct Usage {
  std::set<std::uint32_t> places;
  std::set<std::uint32_t> callers;
};

std::string unqualified(const std::string& name) { return to_lower(name.substr(name.rfind(':') + 1)); }

bool is_named_like_malloc(const std::string& name) {
  const std::string last = unqualified(name);
  return last.ends_with("alloc") || last.starts_with("operator_new") ||
         contains(to_lower(name), "allocator::") ||
         std::ranges::any_of(std::array{"malloc", "calloc", "realloc", "memalign", "strdup"},
                             [&](const char* word) { return contains(last, word); });
}

bool is_named_like_a_container(const std::string& name) {
  const std::string last = unqualified(name);
  return std::ranges::any_of(
      std::array{"allocate", "create", "grow", "resize", "reserve", "push_back", "new"},
      [&](const char* word) { return last == word; });
}

Verdict judge(const Function& function, const Usage& usage) {
  const std::size_t callers = usage.callers.size();
  const std::size_t places = usage.places.size();
  if (is_named_like_malloc(function.name) || callers >= kCallersPerPlace * places) return Verdict::wrapper;
  // Without symbols every place looks like a function of its own, so callers are easily overcounted.
  if (function.name.empty() || callers < 2 * places) return Verdict::owner;
  return is_named_like_a_container(function.name) ? Verdict::wrapper : Verdict::probable_wrapper;
}

}  // namespace

std::vector<Owner> find_owners(const std::vector<std::vector<Call>>& stacks,
                               const std::vector<Function>& functions) {
  std::vector<Owner> owners(stacks.size());
  std::map<std::uint32_t, Usage> usages;
  for (int layer = 0; layer < kMaxLayers; ++layer) {
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      const std::size_t depth = owners[i].depth;
      const Call call = stacks[i][depth];
      Usage& usage = usages[call.function];
      usage.places.insert(call.place);
      if (depth + 1 < stacks[i].size() && stacks[i][depth + 1].function != call.function) {
        usage.callers.insert(stacks[i][depth + 1].function);
      }
    }
    std::map<std::uint32_t, Verdict> verdicts;
    for (const auto& [function, usage] : usages) verdicts[function] = judge(functions[function], usage);

    bool moved = false;
    for (std::size_t i = 0; i < stacks.size(); ++i) {
      Owner& owner = owners[i];
      const Verdict verdict = verdicts[stacks[i][owner.depth].function];
      // One doubtful step is enough; a second would lose the name that says most.
      if (verdict == Verdict::owner || owner.name_callee || owner.depth + 1 == stacks[i].size()) continue;
      owner = {owner.depth + 1, verdict == Verdict::probable_wrapper};
      moved = true;
    }
    if (!moved) break;
  }
  return owners;
}

}  // namespace wm::profile
