#include "cli/output_files.h"

#include <algorithm>

#include "model/base/error.h"

namespace wm::cli {

namespace fs = std::filesystem;

void refuse_to_replace(const fs::path& output) {
  std::error_code ignored;  // Writing it reports the cause.
  if (fs::exists(output, ignored))
    throw Error("{} exists already. Choose another name with -o, or replace it with --force.",
                output.string());
}

void refuse_to_overwrite_a_run(const fs::path& output, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  const auto is_output = [&](const std::string& input) { return fs::equivalent(input, output, ignored); };
  if (output.extension() == ".wm" || std::ranges::any_of(inputs, is_output))
    throw UsageError("{} is the name of a run. Give -o another.", output.string());
}

}  // namespace wm::cli
