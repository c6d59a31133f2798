// Sizes and counts as people read and write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wm {

inline constexpr double kKiB = 1024;
inline constexpr double kMiB = 1024 * kKiB;
inline constexpr double kGiB = 1024 * kMiB;

/// Three significant digits: "512 B", "1.84 GiB".
std::string format_bytes(double bytes);

/// With thousands separators: "65,536".
std::string format_count(double count);

/// A finite decimal number, and nothing else but surrounding spaces.
std::optional<double> parse_number(std::string_view text);

/// "256 GiB", "256G", "1.5t", "4096 B". Every prefix is binary, as in Slurm: GB means GiB.
/// A bare number is refused, unless it is 0: a unit is never guessed.
std::optional<double> parse_size(std::string_view text);

}  // namespace wm
