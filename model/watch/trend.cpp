#include "model/watch/trend.h"

#include <algorithm>

namespace wm::watch {
namespace {

constexpr std::uint64_t kShortestSpanUs = 250'000;
constexpr std::uint64_t kShortSpanUs = 5'000'000;
constexpr std::uint64_t kLongSpanUs = 600'000'000;
constexpr std::uint64_t kSpansOfAge = 8;

}  // namespace

void Trend::Spans::add(std::uint64_t time_us, std::int64_t bytes, std::uint64_t length_us) {
  highest = std::max(highest, bytes);
  if (time_us < closed[2].end_us + length_us) return;
  closed = {closed[1], closed[2], {time_us, highest}};
  highest = bytes;
}

double Trend::Spans::bytes_per_second() const {
  if (closed[0].end_us == 0) return 0;
  const auto slope = [](const Span& from, const Span& to) {
    return 1e6 * static_cast<double>(to.highest - from.highest) /
           static_cast<double>(to.end_us - from.end_us);
  };
  return std::max(0.0, std::min(slope(closed[1], closed[2]), 2 * slope(closed[0], closed[1])));
}

void Trend::add(std::uint64_t time_us, std::int64_t bytes) {
  short_.add(time_us, bytes, std::clamp(time_us / kSpansOfAge, kShortestSpanUs, kShortSpanUs));
  long_.add(time_us, bytes, std::clamp(time_us / kSpansOfAge, kShortestSpanUs, kLongSpanUs));
}

double Trend::bytes_per_second() const {
  return std::max(short_.bytes_per_second(), long_.bytes_per_second());
}

}  // namespace wm::watch
