// Runs the built product as a user would: through a shell, in a scratch directory.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace wm::test {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

inline constexpr double kMebibyte = 1 << 20;

struct Result {
  int status = 0;  ///< as a shell would report it
  std::string out;
  std::string err;

  /// Standard output and error as one line, so that a check does not depend on where lines are wrapped.
  std::string words() const;
};

/// In each command, `wmpredict` is on PATH and these are set:
///   $PROGRAMS  the built test programs     $SOURCE  the source tree
///   $BUILD     the build tree              $MPIRUN  Open MPI's launcher, for shared memory and loopback
class ProductTest : public ::testing::Test {
 protected:
  ProductTest();
  ~ProductTest() override;

  /// A command that takes more than four minutes is ended, with status 124.
  Result run(const std::string& command) const;
  /// Fails the test unless the command succeeds.
  Result succeed(const std::string& command) const;
  /// Fails the test unless the command ends with this status and names the cause.
  void expect_refusal(const std::string& command, int status, const std::string& cause) const;
  json json_of(const std::string& command) const { return json::parse(succeed(command).out); }

  void write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const;
  bool exists(const std::string& name) const { return std::filesystem::exists(directory_ / name); }
  const std::filesystem::path& directory() const { return directory_; }

 private:
  std::filesystem::path directory_;
};

/// The sum of "bytes" over the components whose name contains `name`.
double bytes_of(const json& components, const std::string& name);

}  // namespace wm::test
