#include "tracer/recorder/inner_blocks.h"

#include <algorithm>

#include "tracer/recorder/blocks.h"
#include "tracer/recorder/ledger.h"
#include "tracer/recorder/sites.h"
#include "tracer/recorder/state.h"
#include "tracer/recorder/store.h"

namespace wm::recorder::inner_blocks {
namespace {

using format::Space;

/// Pools are hot, and often serve recursive code.
constexpr std::uint32_t kPoolStackDepth = 8;
constexpr std::uint64_t kMaxBytes = 1ULL << 44;

/// These share the heap's table, and the first block of a pool has the pool's own address. So a pool's
/// blocks go by addresses that no memory has, and symmetric ones, whose pages are probed, by their second
/// byte.
std::uintptr_t key_offset(Space space) { return space == Space::pool ? 1ULL << 55 : 1; }
const void* key_of(Space space, std::uintptr_t address) {
  return reinterpret_cast<const void*>(address + key_offset(space));
}

void release(Space space, const void* key) {
  const auto block = blocks::remove(key);
  if (!block) return;
  if (space == Space::symmetric) {
    const std::uintptr_t address = block->address - key_offset(space);
    format::Probe& freed = store::sites()[block->site()].freed;
    freed.bytes += static_cast<float>(block->bytes);
    freed.resident_bytes += static_cast<float>(bytes_in_core({address, address + block->bytes}));
  }
  ledger::book(block->site(), -static_cast<std::int64_t>(block->bytes));
}

/// Returns the bytes to book.
std::int64_t track(Space space, std::uint32_t site, std::uintptr_t address, std::size_t bytes) {
  release(space, key_of(space, address));
  if (!blocks::insert(Block::make(key_of(space, address), site, bytes, false))) {
    store::process().gave_up = 1;
    return 0;
  }
  std::uint64_t& largest = store::sites()[site].largest_block;
  largest = std::max<std::uint64_t>(largest, bytes);
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

void allocated(Caller caller, Space space, std::uintptr_t address, std::size_t bytes) {
  if (address == 0 || bytes > kMaxBytes) return;
  const bool is_pool = space == Space::pool;
  const Locked locked;
  Stack stack;
  stacks::capture(caller, is_pool ? kPoolStackDepth : format::kMaxStackDepth, true, stack);
  const std::uint32_t site =
      sites::intern(stack, space, is_pool ? sites::Room::ordinary : sites::Room::reserve);
  ledger::book(site, track(space, site, address, bytes));
}

bool resized(Space space, std::uintptr_t from, std::uintptr_t to, std::size_t bytes) {
  const Locked locked;
  const auto old = blocks::remove(key_of(space, from));
  if (old)
    ledger::book(old->site(), track(space, old->site(), to, bytes) - static_cast<std::int64_t>(old->bytes));
  return old.has_value();
}

void released(Space space, std::uintptr_t address) {
  const Locked locked;
  release(space, key_of(space, address));
}

void cleared(Space space, AddressRange range) {
  const Locked locked;
  const auto is_cleared = [&](const Block& block) {
    return block.address != 0 && block.address - key_offset(space) - range.begin < range.end - range.begin &&
           store::sites()[block.site()].space == space;
  };
  // A removal moves a later block into the slot.
  for (const Block& slot : blocks::slots()) {
    while (is_cleared(slot)) release(space, reinterpret_cast<const void*>(slot.address));
  }
}

}  // namespace wm::recorder::inner_blocks
