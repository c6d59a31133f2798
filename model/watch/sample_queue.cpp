#include "model/watch/sample_queue.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <tuple>

namespace wm::watch {
namespace {

constexpr std::uint64_t kFinestStepUs = 1024;

struct IsLater {
  bool operator()(const Sample& a, const Sample& b) const { return a.time_us > b.time_us; }
};

}  // namespace

void Levels::add(const Levels& other, int times) {
  *this = {heap + times * other.heap, anonymous + times * other.anonymous, file + times * other.file,
           shared + times * other.shared};
}

void Levels::raise_to(const Levels& other) {
  *this = {std::max(heap, other.heap), std::max(anonymous, other.anonymous), std::max(file, other.file),
           std::max(shared, other.shared)};
}

SampleQueue::SampleQueue(std::size_t bytes) {
  // Pages cost nothing until they are used, and a child process gets no copy of them.
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  madvise(pages, bytes, MADV_DONTFORK);
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  storage_ = {static_cast<Sample*>(pages), bytes / sizeof(Sample)};
}

SampleQueue::~SampleQueue() { munmap(storage_.data(), storage_.size_bytes()); }

void SampleQueue::push(const Sample& sample) {
  if (size_ == storage_.size()) coarsen();
  storage_[size_++] = sample;
  std::push_heap(storage_.data(), storage_.data() + size_, IsLater());
  peak_ = std::max(peak_, size_);
}

std::optional<Sample> SampleQueue::pop_until(std::uint64_t time_us) {
  if (size_ == 0 || storage_[0].time_us > time_us) return std::nullopt;
  std::pop_heap(storage_.data(), storage_.data() + size_, IsLater());
  if (--size_ < storage_.size() / 8) step_us_ = 0;
  return storage_[size_];
}

double SampleQueue::pressure() const {
  return step_us_ > 0 ? 1 : static_cast<double>(size_) / static_cast<double>(storage_.size());
}

void SampleQueue::coarsen() {
  std::sort(storage_.begin(), storage_.end(), [](const Sample& a, const Sample& b) {
    return std::tie(a.process, a.time_us) < std::tie(b.process, b.time_us);
  });
  step_us_ = std::max(step_us_, kFinestStepUs);
  for (join_within_steps(); size_ > storage_.size() / 2; join_within_steps()) step_us_ *= 2;
  coarsest_step_us_ = std::max(coarsest_step_us_, step_us_);
  std::make_heap(storage_.data(), storage_.data() + size_, IsLater());
}

/// A process's last sample stays as it is, since it holds until the next one comes.
void SampleQueue::join_within_steps() {
  std::size_t kept = 1;
  for (std::size_t i = 1; i < size_; ++i) {
    Sample& previous = storage_[kept - 1];
    const Sample sample = storage_[i];
    const bool is_last = i + 1 == size_ || storage_[i + 1].process != sample.process;
    if (!is_last && previous.process == sample.process &&
        previous.time_us / step_us_ == sample.time_us / step_us_) {
      previous.levels.raise_to(sample.levels);
    } else {
      storage_[kept++] = sample;
    }
  }
  coarsened_ += size_ - kept;
  size_ = kept;
}

}  // namespace wm::watch
