// One site's live bytes, and how closely the site needs watching.
//
// A site is counted exactly until it proves hot, in one of two ways. If it holds very many blocks, the
// sampling interval follows its size and the error stays near one percent. If it frees many more small
// blocks than it ever held, the interval doubles: quickly to 128 KiB, and slowly on to 512 KiB.
//
// A peak taken over noisy samples would grow with run time and with the number of ranks. So a churning
// site is reported as no more than the level that it reached while still counted closely, unless the
// samples show real growth; then it is counted closely again.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace wm::recorder {

class Estimate {
 public:
  /// The sampling interval in bytes, or 0 for exact counting. `allowance` frees are always counted exactly.
  std::uint32_t interval(std::uint32_t allowance, std::uint64_t block_bytes) const {
    std::uint64_t bytes = blocks_ > kExactBlocks + allowance ? (exact_ + sampled_) / kIntervalsPerSite : 0;
    if (is_churning(allowance)) {
      const std::uint32_t samples = frees_ - exact_frees(allowance);
      const std::uint32_t doublings = std::min(samples / 64, 8U) + std::min(samples / 2048, 2U);
      bytes = std::max<std::uint64_t>(bytes, 512U << doublings);
    }
    return bytes == 0
               ? 0
               : static_cast<std::uint32_t>(std::clamp<std::uint64_t>(bytes, 2 * block_bytes, 1 << 24));
  }

  /// The same for large blocks, when there is no time to count them all.
  std::uint32_t large_interval(std::uint32_t allowance, std::uint64_t block_bytes) const {
    return is_churning(allowance)
               ? static_cast<std::uint32_t>(std::min(kLargeBlocksPerSample * block_bytes, kMaxLargeInterval))
               : 0;
  }

  void add(std::uint64_t bytes, bool sampled, std::uint32_t allowance) {
    (sampled ? sampled_ : exact_) += static_cast<std::int64_t>(bytes);
    ++blocks_;
    if (sampled && is_churning(allowance) && is_real_growth(static_cast<double>(bytes))) frees_ = 0;
    if (is_churning(allowance)) return;
    most_blocks_ = std::max(most_blocks_, blocks_);
    ceiling_ = std::max(ceiling_, exact_ + sampled_);
  }

  void remove(std::uint64_t bytes, bool sampled, bool is_churn) {
    (sampled ? sampled_ : exact_) -= static_cast<std::int64_t>(bytes);
    --blocks_;
    if (is_churn && frees_ < kManyFrees) ++frees_;
  }

  std::int64_t reported() const { return std::max(exact_, std::min(exact_ + sampled_, ceiling_)); }

  /// What sampling at this interval leaves unknown about the site's peak, as a standard error.
  double noise(double interval) const {
    return std::sqrt(interval * static_cast<double>(std::min(sampled_, ceiling_)));
  }

 private:
  static constexpr std::uint32_t kExactBlocks = 8192;
  /// More would crowd the filter of tracked addresses, and send most frees the slow way.
  static constexpr std::uint32_t kIntervalsPerSite = 2048;
  static constexpr std::uint32_t kLargeBlocksPerSample = 32;
  static constexpr std::uint64_t kMaxLargeInterval = 4 << 20;
  static constexpr std::uint32_t kManyFrees = 1U << 31;

  /// Three times the blocks held lets a pool under random replacement fill up first.
  std::uint32_t exact_frees(std::uint32_t allowance) const { return allowance + 3 * most_blocks_; }
  bool is_churning(std::uint32_t allowance) const { return frees_ > exact_frees(allowance); }

  /// Six standard errors, since the test is made at every sample of a long run.
  bool is_real_growth(double interval) const {
    const auto level = static_cast<double>(ceiling_);
    return static_cast<double>(exact_ + sampled_) > level + 6 * std::sqrt(interval * level) + 3 * interval;
  }

  std::int64_t exact_;
  std::int64_t sampled_;
  std::int64_t ceiling_;
  std::uint32_t blocks_;
  std::uint32_t most_blocks_;
  std::uint32_t frees_;
};

}  // namespace wm::recorder
