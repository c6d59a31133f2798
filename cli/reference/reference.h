// The man page, docs/commands.md and bash completion, written from the commands' own declarations.
#pragma once

#include <string>
#include <vector>

#include "cli/command_line.h"

namespace wm::cli {

struct OptionOutline {
  std::vector<std::string> names;  ///< with their dashes; an argument has one name without
  std::string label;               ///< of its value; empty for a flag
  std::string help;

  bool is_argument() const { return !names.front().starts_with('-'); }
};

struct CommandOutline {
  Command::Description description;
  std::vector<OptionOutline> options;
};

/// `program` describes wmpredict itself, without a command.
std::string man_page(const CommandOutline& program, const std::vector<CommandOutline>& commands);
std::string markdown_reference(const CommandOutline& program, const std::vector<CommandOutline>& commands);
std::string bash_completion(const CommandOutline& program, const std::vector<CommandOutline>& commands);

}  // namespace wm::cli
