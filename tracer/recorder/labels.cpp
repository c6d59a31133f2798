#include "tracer/recorder/labels.h"

#include <utility>

#include "tracer/recorder/gates.h"
#include "tracer/recorder/history.h"
#include "tracer/recorder/store.h"

namespace wm::recorder::labels {
namespace {

using format::Label;
using format::LabelKind;
using format::Space;
using format::Table;

/// Phases, parameters and warnings still find room after a program has named every iteration's scope.
constexpr std::uint32_t kKeptFromTree = 256;

/// Read without the lock, so that entering a known scope shares nothing between threads.
constinit std::array<std::atomic<std::uint16_t>, 2 * format::kMaxLabels> slots{};
constinit std::atomic<Label*> table{nullptr};
std::uint32_t phase;

/// Begins that found no room. Their memory stays with `current`.
WM_THREAD_LOCAL std::uint32_t unrecorded = 0;

Label& label(std::uint32_t number) { return table.load(std::memory_order_relaxed)[number]; }

struct Key {
  std::uint32_t parent;
  LabelKind kind;
  std::string_view name;

  bool matches(const Label& known) const {
    return known.parent == parent && known.kind == kind && name == known.name.data();
  }
};

/// The slot that holds the label, or the empty one where it belongs.
std::pair<std::size_t, std::uint32_t> find(const Key& key) {
  std::uint64_t hash = key.parent << 8 | static_cast<unsigned>(key.kind);
  for (const char c : key.name) hash = hash * 31 + static_cast<unsigned char>(c);
  for (std::size_t at = mix(hash) >> 32;; ++at) {
    const std::uint32_t number = slots[at % slots.size()].load(std::memory_order_acquire);
    if (number == 0 || key.matches(label(number))) return {at % slots.size(), number};
  }
}

bool has_room(const Key& key) {
  const bool in_tree = key.kind == LabelKind::scope || key.kind == LabelKind::typed;
  if (in_tree && key.parent != 0 && label(key.parent).depth >= format::kMaxLabelDepth) return false;
  const bool is_plentiful = in_tree || key.kind == LabelKind::type;
  return store::extent(Table::labels).count + (is_plentiful ? kKeptFromTree : 0) < format::kMaxLabels;
}

/// Returns 0 if there is no room. Call with the lock.
std::uint32_t find_or_add(const Key& key) {
  if (!in_use) {
    store::append(Table::labels, Label{});
    table = store::records<Label>(Table::labels).data();
    in_use = true;
  }
  Label added{};
  if (key.kind == LabelKind::typed) added.type = find_or_add({0, LabelKind::type, key.name});
  const auto [slot, known] = find(key);
  if (known != 0) return known;
  if (!has_room(key)) {
    store::process().labels_lost = 1;
    return 0;
  }
  std::ranges::copy(key.name, added.name.begin());
  added.parent = key.parent;
  added.kind = key.kind;
  added.depth = label(key.parent).depth + 1;
  added.first_us = now_us();
  for (std::uint32_t outer = key.parent; outer != 0 && added.type != 0; outer = label(outer).parent)
    added.repeats |= static_cast<int>(label(outer).type == added.type);
  const auto number = static_cast<std::uint16_t>(store::extent(Table::labels).count);
  store::append(Table::labels, added);
  slots[slot].store(number, std::memory_order_release);
  return number;
}

std::uint32_t number_of(const Key& key) {
  if (const std::uint32_t known = find(key).second; known != 0) return known;
  const Locked locked;
  return find_or_add(key);
}

void move_to(std::uint32_t number) {
  current = number;
  gates::switch_to(number);
}

void note_phase_level() {
  if (phase == 0) return;
  format::Level& level = label(phase).inclusive;
  level.add(history::level(Space::heap).live + history::level(Space::symmetric).live - level.live);
}

}  // namespace

void begin(LabelKind kind, std::string_view name) {
  const std::uint32_t number =
      unrecorded == 0 ? number_of({current, kind, name.empty() ? "unnamed" : name}) : 0;
  if (number == 0) {
    ++unrecorded;
  } else {
    move_to(number);
  }
}

void end(LabelKind kind, std::string_view name) {
  if (unrecorded > 0) {
    --unrecorded;
    return;
  }
  std::uint32_t ended = current;
  while (ended != 0 && (label(ended).kind != kind || !(name.empty() || name == label(ended).name.data())))
    ended = label(ended).parent;
  if (ended == 0 || ended != current) number_of({current, LabelKind::stray_end, name});
  if (ended != 0) move_to(label(ended).parent);
}

void start_phase(std::string_view name) {
  const Locked locked;
  phase = name.empty() ? 0 : find_or_add({0, LabelKind::phase, name});
  note_phase_level();
}

void set_parameter(std::string_view name, double value) {
  const Locked locked;
  if (const std::uint32_t number = find_or_add({0, LabelKind::parameter, name})) label(number).value = value;
}

void count(const format::Site& site, std::int64_t bytes) {
  const bool is_pool = site.space == Space::pool;
  if (!is_pool && site.space != Space::heap && site.space != Space::symmetric) return;
  note_phase_level();
  bool is_inner_scope = true;
  bool is_inner_type = true;
  for (std::uint32_t number = site.label; number != 0; number = label(number).parent) {
    Label& stretch = label(number);
    const bool is_scope = stretch.kind == LabelKind::scope;
    Label& sum = is_scope ? stretch : label(stretch.type);
    if (stretch.repeats == 0) (is_pool ? sum.pool : sum.inclusive).add(bytes);
    if (std::exchange(is_scope ? is_inner_scope : is_inner_type, false) && !is_pool) sum.exclusive.add(bytes);
  }
}

}  // namespace wm::recorder::labels
