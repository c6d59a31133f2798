// Reads the inputs of a fit, telling traces from tables by their content.
#pragma once

#include <filesystem>

#include "model/importers/import.h"
#include "model/profile/traces.h"

namespace wm::profile {

inline constexpr std::size_t kMaxRuns = 2000;

struct InputOptions {
  bool allow_different_programs = false;
  ShowProgress progress;
  importers::Options tables;
  trace::Parameters parameters;  ///< for runs that do not record them
};

/// By its first bytes or its name. Throws an Error for a file that cannot be read.
bool is_trace(const std::string& path);

/// Beside traces, the rows of tables are runs without rank profiles.
/// Runs come in order of rank count. All have the same parameters.
Profiles load_inputs(const std::vector<std::string>& paths, const InputOptions& options = {});

}  // namespace wm::profile
