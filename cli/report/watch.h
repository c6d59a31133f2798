// A running job, for people or as lines of JSON.
#pragma once

#include <memory>

#include "model/watch/view.h"

namespace wm::cli {

class WatchOutput {
 public:
  virtual ~WatchOutput() = default;

  virtual void status(const watch::View& view) = 0;
  virtual void warning(const watch::View& view, const watch::Gauge& gauge) = 0;
  virtual void command_ended(int status) = 0;
  /// `why` is ended, silent or stopped.
  virtual void end(const watch::View& view, const std::string& why) = 0;
};

std::unique_ptr<WatchOutput> make_watch_text();
std::unique_ptr<WatchOutput> make_watch_json();

/// "Node n7 holds 230 GiB, 90% of its limit of 256 GiB. At +1.00 GiB/s it is full in 26.0 s."
std::string gauge_in_words(const watch::Gauge& gauge);

}  // namespace wm::cli
