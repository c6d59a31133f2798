#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <cmath>

#include "cli/reference/reference.h"
#include "model/base/error.h"
#include "model/base/units.h"

namespace wm::cli {
namespace {

Command::Description describe_program() {
  return {"wmpredict", "Predicts the memory of an MPI program at scale from a few small runs",
          "wmpredict trace -o runs/p8.wm -- mpirun -np 8 ./app\n"
          "  wmpredict fit runs/*.wm\n"
          "  wmpredict extrapolate --cores 65536"};
}

std::string top_of_help(const Command::Description& description) {
  return description.summary + ".\n\n  " + description.example + "\n";
}

CommandOutline outline_of(const Command::Description& description, const CLI::App& parser) {
  CommandOutline outline{description, {}};
  for (const CLI::Option* option : parser.get_options()) {
    const bool is_program = parser.get_parent() == nullptr;
    if (option == parser.get_help_ptr() && !is_program) continue;
    OptionOutline entry{
        {}, option->get_expected_min() > 0 ? option->get_type_name() : "", option->get_description()};
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    if (entry.names.empty()) entry.names.push_back(option->get_name());
    if (option->get_required()) entry.help += " (required)";
    outline.options.push_back(std::move(entry));
  }
  return outline;
}

/// Adds a flag that prints a document about all commands, in place of running one.
void add_reference(CLI::App& app, const Commands& commands, const std::string& flag, const std::string& help,
                   decltype(&man_page) write) {
  const auto print = [&app, &commands, write] {
    std::vector<CommandOutline> outlines;
    for (const auto& command : commands)
      outlines.push_back(outline_of(command->describe(), *app.get_subcommand(command->describe().name)));
    std::cout << write(outline_of(describe_program(), app), outlines);
    throw CLI::Success();
  };
  app.add_flag_callback(flag, print, help);
}

void add_parsed(CLI::App& app, const std::string& names, const std::string& label, const std::string& help,
                const std::function<void(const std::string&)>& parse) {
  app.add_option_function<std::string>(names, parse, help)->type_name(label);
}

}  // namespace

void Options::flag(const std::string& names, bool& value, const std::string& help) {
  app_.add_flag(names, value, help);
}

void Options::text(const std::string& names, const std::string& label, std::string& value,
                   const std::string& help) {
  app_.add_option(names, value, help)->type_name(label);
}

void Options::texts(const std::string& names, const std::string& label, std::vector<std::string>& values,
                    const std::string& help) {
  app_.add_option(names, values, help)->type_name(label)->allow_extra_args(!names.starts_with('-'));
}

void Options::count(const std::string& names, std::optional<std::int64_t>& value, std::int64_t least,
                    std::int64_t most, const std::string& help) {
  add_parsed(app_, names, "N", help, [=, &value](const std::string& text) {
    const auto number = parse_number(text);
    if (!number || *number != std::floor(*number) || *number < static_cast<double>(least) ||
        *number > static_cast<double>(most)) {
      throw UsageError("{} takes a whole number from {} to {}, not '{}'.", names, least, most, text);
    }
    value = static_cast<std::int64_t>(*number);
  });
}

void Options::number(const std::string& names, const std::string& label, std::optional<double>& value,
                     double least, double most, const std::string& help) {
  add_parsed(app_, names, label, help, [=, &value](const std::string& text) {
    value = parse_number(label == "PERCENT" && text.ends_with('%') ? text.substr(0, text.size() - 1) : text);
    if (!value || *value < least || *value > most) {
      throw UsageError("{} takes a number from {:g} to {:g}, not '{}'.", names, least, most, text);
    }
  });
}

void Options::size(const std::string& names, std::optional<double>& bytes, const std::string& help) {
  add_parsed(app_, names, "SIZE", help, [=, &bytes](const std::string& text) {
    bytes = parse_size(text);
    if (!bytes || *bytes <= 0)
      throw UsageError("{} takes a size with its unit, such as 256GiB or 256G, not '{}'.", names, text);
  });
}

void Options::require(const std::string& name) { app_.get_option(name)->required(); }

void Options::command(std::vector<std::string>& words, const std::string& help) {
  texts("command", "", words, help);
  app_.positionals_at_end();
  command_ = &words;
}

int parse_and_run(const Commands& commands, int count, const char* const* arguments) {
  CLI::App app(top_of_help(describe_program()), "wmpredict");
  app.set_version_flag("--version", "wmpredict " WM_VERSION);
  add_reference(app, commands, "--man-page", "Print the man page", man_page);
  add_reference(app, commands, "--markdown", "Print the same as Markdown", markdown_reference);
  add_reference(app, commands, "--bash-completion", "Print a script that completes commands in bash",
                bash_completion);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(28);
  // What follows "--" bypasses CLI11, which would take a word in brackets for a list.
  const std::vector<std::string> words(arguments, arguments + count);
  const auto dashes = std::ranges::find(words, "--");
  std::vector<std::string>* to_run = nullptr;
  for (const auto& command : commands) {
    const Command::Description description = command->describe();
    CLI::App* parser = app.add_subcommand(description.name, description.summary);
    parser->preparse_callback(
        [parser, description](std::size_t /*remaining*/) { parser->description(top_of_help(description)); });
    Options options(*parser);
    command->declare(options);
    if (count > 1 && words[1] == description.name) to_run = options.command();
  }
  try {
    app.parse(to_run != nullptr ? static_cast<int>(dashes - words.begin()) : count, arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError("{}. See `wmpredict {}--help`.", error.what(),
                     chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  if (to_run != nullptr && dashes != words.end()) {
    to_run->insert(to_run->end(), to_run->empty() ? dashes + 1 : dashes, words.end());
  }
  for (const auto& command : commands) {
    if (app.got_subcommand(command->describe().name)) return command->run();
  }
  std::cerr << app.help();
  return kWrongUsage;
}

}  // namespace wm::cli
