// Memory that the program maps for itself: anonymous mappings, the break, and shared segments.
// Call these from inside a guard, without the lock.
#pragma once

#include <cstdint>
#include <optional>

#include "tracer/recorder/page_map.h"
#include "tracer/recorder/stacks.h"

namespace wm::recorder::mappings {

struct Sharing {
  std::uint64_t identity;
  bool on_disk;
};

bool start();

void mapped(Caller caller, AddressRange range, std::optional<Sharing> sharing);

/// Call before the real unmapping, while the pages can still be looked at.
void unmapping(AddressRange range);
/// The same for the whole mapping that starts at `begin`.
void detaching(std::uintptr_t begin);

/// A moved or resized mapping keeps its site.
void remapped(AddressRange from, AddressRange to);

/// The mapping that holds an address; empty if none is known.
AddressRange around(std::uintptr_t address);

/// Measures how much of each mapping is resident.
void probe(const PageMap& pages);

}  // namespace wm::recorder::mappings
