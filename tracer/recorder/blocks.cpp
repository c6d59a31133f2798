#include "tracer/recorder/blocks.h"

#include "tracer/recorder/region.h"
#include "tracer/recorder/state.h"

namespace wm::recorder::blocks {
namespace {

constexpr std::uint8_t kSaturated = 255;

// Linear probing at a load between 0.5 and 0.75, which is at most 32 bytes a block.
std::span<Block> table;
std::size_t used;

std::size_t home_of(std::uint64_t address) { return (mix(address) >> 32) * table.size() >> 32; }
std::size_t after(std::size_t slot) { return slot + 1 == table.size() ? 0 : slot + 1; }

std::size_t slot_of(std::uint64_t address) {
  std::size_t slot = home_of(address);
  while (table[slot].address != 0 && table[slot].address != address) slot = after(slot);
  return slot;
}

bool resize(std::size_t capacity) {
  const std::span<Block> old = table;
  const std::span<Block> larger = map_array<Block>(capacity);
  if (larger.empty()) return false;
  table = larger;
  for (const Block& block : old) {
    if (block.address != 0) table[slot_of(block.address)] = block;
  }
  if (!old.empty()) unmap_region(old.data(), old.size_bytes());
  return true;
}

}  // namespace

bool start() { return resize(4096); }

bool insert(Block block) {
  if (4 * used >= 3 * table.size() && !resize(table.size() * 3 / 2)) return false;
  table[slot_of(block.address)] = block;
  ++used;
  if (std::uint8_t& count = filter_count(block.address); count != kSaturated) ++count;
  return true;
}

std::optional<Block> remove(const void* pointer) {
  std::size_t hole = slot_of(reinterpret_cast<std::uintptr_t>(pointer));
  const Block block = table[hole];
  if (block.address == 0) return std::nullopt;
  --used;
  if (std::uint8_t& count = filter_count(block.address); count != kSaturated) --count;

  for (std::size_t slot = after(hole); table[slot].address != 0; slot = after(slot)) {
    const std::size_t home = home_of(table[slot].address);
    const bool stays = hole < slot ? hole < home && home <= slot : hole < home || home <= slot;
    if (stays) continue;
    table[hole] = table[slot];
    hole = slot;
  }
  table[hole] = {};
  return block;
}

std::span<const Block> slots() { return table; }

}  // namespace wm::recorder::blocks
