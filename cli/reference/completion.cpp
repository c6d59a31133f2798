#include <fmt/ranges.h>

#include <algorithm>

#include "cli/reference/reference.h"
#include "model/base/text.h"

namespace wm::cli {
namespace {

// Where it offers no words, bash completes file names.
constexpr const char* kOpening =
    R"script(# bash completion for wmpredict, as `wmpredict --bash-completion` prints it.
_wmpredict() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' options='' at
    COMPREPLY=()
    for ((at = 2; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == -- ]] || continue
        ((at + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return 0
    done
)script";

constexpr const char* kClosing = R"script(    [[ $word != -* ]] || words=$options
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _wmpredict wmpredict
)script";

constexpr const char* kSystemNames =
    R"script("as-traced $("${COMP_WORDS[0]}" systems | awk '$2 ~ /^[0-9]+$/ {print $1}')")script";

/// The words of a help text that is nothing but a list: "text (default), json or csv".
std::vector<std::string> choices_in(std::string_view help) {
  std::vector<std::string> choices;
  if (!contains(help, " or ")) return {};
  for (const std::string_view part : split(help.substr(help.find(':') + 1), " or ")) {
    for (const std::string_view item : split(part, ",")) {
      choices.emplace_back(trim(item.substr(0, item.find('('))));
    }
  }
  return std::ranges::all_of(choices, is_identifier) ? choices : std::vector<std::string>();
}

std::string option_names(const CommandOutline& command) {
  std::vector<std::string> names;
  for (const OptionOutline& option : command.options) {
    std::ranges::copy_if(option.names, std::back_inserter(names),
                         [](const std::string& name) { return name.starts_with("--"); });
  }
  if (std::ranges::count(names, "--help") == 0) names.emplace_back("--help");
  return shell_word(fmt::format("{}", fmt::join(names, " ")));
}

}  // namespace

std::string bash_completion(const CommandOutline& program, const std::vector<CommandOutline>& commands) {
  std::vector<std::string> names;
  std::string option_cases;
  std::string value_cases;
  for (const CommandOutline& command : commands) {
    const std::string& name = names.emplace_back(command.description.name);
    option_cases += fmt::format("    {}) options={} ;;\n", name, option_names(command));
    for (const OptionOutline& option : command.options) {
      const std::string& flag = option.names.back();
      const std::string choices = fmt::format("{}", fmt::join(choices_in(option.help), " "));
      if (option.label.empty() || option.is_argument() || (choices.empty() && flag != "--system")) continue;
      value_cases += fmt::format("    {}:{}) words={} ;;\n", name, flag,
                                 flag == "--system" ? kSystemNames : shell_word(choices));
    }
  }
  return fmt::format(R"script({}    case ${{COMP_WORDS[1]}} in
{}    esac
    case ${{COMP_WORDS[1]}}:$previous in
{}    esac
    ((COMP_CWORD > 1)) || words='{}' options={}
{})script",
                     kOpening, option_cases, value_cases, fmt::join(names, " "), option_names(program),
                     kClosing);
}

}  // namespace wm::cli
