// Holds the samples of processes that are ahead until all the others have caught up, and hands them out in
// order of time. It never grows past its bytes: when it is full, each process's samples in a step of time
// become one that holds their maxima. Sums over processes can then err high, and never low.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace wm::watch {

struct Levels {
  std::int64_t heap = 0;
  std::int64_t anonymous = 0;
  std::int64_t file = 0;
  std::int64_t shared = 0;

  std::int64_t resident() const { return anonymous + file + shared; }
  void add(const Levels& other, int times = 1);
  void raise_to(const Levels& other);
};

/// A process's samples come with rising times.
struct Sample {
  std::uint64_t time_us = 0;
  std::uint32_t process = 0;
  Levels levels;
};

class SampleQueue {
 public:
  /// There has to be room for more than four samples of each process.
  explicit SampleQueue(std::size_t bytes);
  ~SampleQueue();
  SampleQueue(const SampleQueue&) = delete;
  SampleQueue& operator=(const SampleQueue&) = delete;

  void push(const Sample& sample);
  /// The earliest, unless it is later than `time_us`.
  std::optional<Sample> pop_until(std::uint64_t time_us);

  /// The share that is in use; 1 from a coarsening until most has been handed out.
  double pressure() const;
  std::size_t peak_bytes() const { return peak_ * sizeof(Sample); }
  std::uint64_t coarsened() const { return coarsened_; }
  std::uint64_t coarsest_step_us() const { return coarsest_step_us_; }

 private:
  void coarsen();
  void join_within_steps();

  std::span<Sample> storage_;
  std::size_t size_ = 0;
  std::size_t peak_ = 0;
  std::uint64_t step_us_ = 0;
  std::uint64_t coarsest_step_us_ = 0;
  std::uint64_t coarsened_ = 0;
};

}  // namespace wm::watch
