// How commands declare their options. CLI11 does the work behind it, in one file, since it is slow to
// compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace wm::cli {

enum ExitStatus : int { kDone = 0, kFailed = 1, kWrongUsage = 2, kDoesNotFit = 3 };

/// The options of one command. `names` is like "-o,--output"; a name without dashes is an argument.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void flag(const std::string& names, bool& value, const std::string& help);
  void text(const std::string& names, const std::string& label, std::string& value, const std::string& help);
  /// As an option it may be repeated; as an argument it takes all that are left.
  void texts(const std::string& names, const std::string& label, std::vector<std::string>& values,
             const std::string& help);
  void count(const std::string& names, std::optional<std::int64_t>& value, std::int64_t least,
             std::int64_t most, const std::string& help);
  void number(const std::string& names, const std::string& label, std::optional<double>& value, double least,
              double most, const std::string& help);
  void size(const std::string& names, std::optional<double>& bytes, const std::string& help);
  void require(const std::string& name);
  /// Everything after "--", or from the first argument on, as a command to run. It may be empty.
  void command(std::vector<std::string>& words, const std::string& help);
  std::vector<std::string>* command() const { return command_; }

 private:
  CLI::App& app_;
  std::vector<std::string>* command_ = nullptr;
};

class Command {
 public:
  struct Description {
    std::string name;
    std::string summary;
    std::string example;
  };

  virtual ~Command() = default;
  virtual Description describe() const = 0;
  virtual void declare(Options& options) = 0;
  /// Returns the exit status, or throws wm::Error.
  virtual int run() = 0;
};

using Commands = std::vector<std::unique_ptr<Command>>;

int parse_and_run(const Commands& commands, int count, const char* const* arguments);

}  // namespace wm::cli
