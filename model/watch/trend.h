// How fast something is growing now, in constant memory.
//
// Time is cut into spans, and the rate is taken from the highest values of the last three, so that a cycle
// that comes back to the same peak has none. It has to rise in both steps, so that one leap has none either.
#pragma once

#include <array>
#include <cstdint>

namespace wm::watch {

class Trend {
 public:
  /// The value is `bytes` from this time on. Times count from the process's start, and do not fall.
  void add(std::uint64_t time_us, std::int64_t bytes);
  /// Never negative.
  double bytes_per_second() const;

 private:
  struct Span {
    std::uint64_t end_us = 0;
    std::int64_t highest = 0;
  };

  struct Spans {
    std::array<Span, 3> closed;
    std::int64_t highest = 0;

    void add(std::uint64_t time_us, std::int64_t bytes, std::uint64_t length_us);
    double bytes_per_second() const;
  };

  Spans short_;  ///< to see a new leak soon
  Spans long_;   ///< to see one that comes in rare steps
};

}  // namespace wm::watch
