// Work whose memory the job decides, such as reading its binaries for names. It runs in a child process
// under a limit, so it can neither break the watcher's budget nor hold up its warnings.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace wm::watch {

/// A figure of /proc/self/status, such as "VmHWM".
std::size_t own_bytes(const std::string& figure);

class Errand {
 public:
  /// The result has to fit in a pipe: 4 KiB.
  Errand(std::size_t most_bytes, const std::function<std::string()>& work);
  ~Errand();
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;

  bool is_done() { return reap(false); }
  /// Waits for it. Nothing if the work failed.
  std::optional<std::string> result();
  /// Its resident set, with the pages that it shares with the watcher. Known once it is done.
  std::size_t peak_bytes() const { return peak_bytes_; }

 private:
  bool reap(bool wait);

  pid_t child_ = -1;
  int pipe_ = -1;
  bool succeeded_ = false;
  std::size_t peak_bytes_ = 0;
};

}  // namespace wm::watch
