// What keeps a command from writing over a user's file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace wm::cli {

/// For a command that has --force, and was not given it.
void refuse_to_replace(const std::filesystem::path& output);

/// For a command whose output is not a trace: it may neither be named like one, nor be one of the inputs.
void refuse_to_overwrite_a_run(const std::filesystem::path& output, const std::vector<std::string>& inputs);

}  // namespace wm::cli
