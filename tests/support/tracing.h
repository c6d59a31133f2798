// What the tests of the tracer share.
#pragma once

#include "tests/support/product.h"

namespace wm::test {

class TracingTest : public ProductTest {
 protected:
  /// Adds to what ProductTest gives a command:
  ///   $SUBJECTS  the programs of tests/programs/tracer     $TRACER  the library
  ///   $TRACE     the start of a line that records run.wm   await CONDITION  polls until it holds
  /// Live files go to the directory `live`, where a test can see them.
  static std::string script(const std::string& command) {
    return "export SUBJECTS=$PROGRAMS/tracer TRACER=$BUILD/lib/wmpredict/libwmpredict-trace.so "
           "TRACE='wmpredict trace --force -o run.wm' WMPREDICT_LIVE_DIR=$PWD/live; mkdir -p live; ulimit -c "
           "0; "
           "await() { until eval \"$*\"; do sleep 0.02; done; }; export -f await\n" +
           command;
  }

  Result shell(const std::string& command) const { return run(script(command)); }
  json analysis(const std::string& options = "") const {
    return json_of("wmpredict analyze --json run.wm " + options);
  }

  /// Traces a command that must succeed, and analyses the run.
  json traced(const std::string& command) const {
    succeed(script("$TRACE -- " + command));
    return analysis();
  }

  bool has_namespaces() const {
    return run("unshare --map-root-user --net --uts --mount --pid --fork --mount-proc mount -t tmpfs tmpfs "
               "/dev/shm")
               .status == 0;
  }

  static double peak_mib(const json& run, const char* figure = "heap") {
    return run.at(figure).at("max_bytes").get<double>() / kMebibyte;
  }
  static double held_mib(const json& run, const std::string& name, const char* list = "components") {
    return bytes_of(run.at(list), name) / kMebibyte;
  }

  static int occurrences(const std::string& text, const std::string& word) {
    int count = 0;
    for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
    return count;
  }
};

}  // namespace wm::test
