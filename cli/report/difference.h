#pragma once

#include "model/diff/difference.h"

namespace wm::cli {

/// A difference, and how it stands against --max-growth.
struct Comparison {
  std::string subject;  ///< what was compared, in words
  diff::Difference difference;
  std::vector<std::string> warnings{};
  std::string threshold{};           ///< as it was given; empty if none was
  std::vector<diff::Change> past{};  ///< the figures that grew by more
};

void print_comparison(const Comparison& comparison);
void print_comparison_json(const Comparison& comparison);

}  // namespace wm::cli
