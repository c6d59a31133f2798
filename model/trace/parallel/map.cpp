#include "model/trace/parallel/map.h"

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace wm::parallel::detail {
namespace {

thread_local bool nested = false;

class Pipeline {
 public:
  Pipeline(std::size_t count, std::size_t window, const std::function<void(std::size_t)>& work)
      : count_(count), work_(work), slots_(window) {
    const std::size_t threads = was_nested_ ? 1 : std::min(thread_count(), count);
    try {
      while (helpers_.size() + 1 < threads) helpers_.emplace_back([this] { help(); });
    } catch (const std::system_error&) {
      return;  // Fewer threads do the same work.
    }
  }

  ~Pipeline() {
    {
      const std::lock_guard lock(mutex_);
      count_ = started_;
    }
    changed_.notify_all();
    for (std::thread& helper : helpers_) helper.join();
    nested = was_nested_;
  }

  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// Lets go of all earlier items, and works until this one is ready. Raises what its work raised.
  void await(std::size_t item) {
    std::unique_lock lock(mutex_);
    taken_ = item;
    changed_.notify_all();
    Slot& slot = slots_[item % slots_.size()];
    while (!slot.ready) work_or_wait(lock);
    if (const std::exception_ptr error = std::exchange(slot, {}).error) std::rethrow_exception(error);
  }

 private:
  struct Slot {
    bool ready = false;
    std::exception_ptr error;
  };

  void help() {
    nested = true;
    std::unique_lock lock(mutex_);
    while (started_ < count_) work_or_wait(lock);
  }

  void work_or_wait(std::unique_lock<std::mutex>& lock) {
    if (started_ >= std::min(count_, taken_ + slots_.size())) return changed_.wait(lock);
    const std::size_t item = started_++;
    lock.unlock();
    Slot done{true, nullptr};
    try {
      work_(item);
    } catch (...) {
      done.error = std::current_exception();
    }
    lock.lock();
    slots_[item % slots_.size()] = std::move(done);
    changed_.notify_all();
  }

  bool was_nested_ = std::exchange(nested, true);
  std::size_t count_;
  const std::function<void(std::size_t)>& work_;
  std::vector<Slot> slots_;
  std::size_t started_ = 0;
  std::size_t taken_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::thread> helpers_;
};

}  // namespace

bool is_nested() { return nested; }

void run_in_order(std::size_t count, std::size_t window, const std::function<void(std::size_t)>& work,
                  const std::function<void(std::size_t)>& take) {
  Pipeline pipeline(count, window, work);
  for (std::size_t item = 0; item < count; ++item) {
    pipeline.await(item);
    take(item);
  }
}

}  // namespace wm::parallel::detail
