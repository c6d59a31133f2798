// The tracer's own memory. It never comes from malloc, and it is listed so that its pages can be left
// out of the resident figures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace wm::recorder {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

struct AddressRange {
  std::uintptr_t begin;
  std::uintptr_t end;
};

std::size_t page_size();

/// Zeroed pages that cost nothing until they are touched; null if the kernel refuses.
void* map_region(std::size_t bytes);
void unmap_region(void* region, std::size_t bytes);

/// Gives back the whole pages of a range. They read as zero afterwards, or as their file.
void discard_pages(AddressRange range);

/// Lays a file over part of a region.
bool back_with_file(void* address, std::size_t bytes, int descriptor, std::size_t offset);

template <typename T>
std::span<T> map_array(std::size_t count) {
  auto* first = static_cast<T*>(map_region(count * sizeof(T)));
  return first != nullptr ? std::span<T>(first, count) : std::span<T>();
}

/// Entries that are not in use are empty ranges.
std::span<const AddressRange> own_regions();

/// Bytes of a range that are in memory: for a shared mapping, whoever touched them.
std::uint64_t bytes_in_core(AddressRange range);

}  // namespace wm::recorder
