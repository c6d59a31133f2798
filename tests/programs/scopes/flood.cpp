// usage: flood DIRECTORY RANKS SAMPLES
// Generates a job whose rank 0 stalls after one sample, while the others write as fast as they can. It makes
// the file `flooded` then, and rank 0 catches up once the file `resume` appears.
#include <fstream>
#include <random>

#include "tests/support/generated_rank.h"

int main(int count, char** arguments) try {
  constexpr std::uint64_t kBurst = 256;
  if (count != 4) return 2;
  const int ranks = std::stoi(arguments[2]);
  const std::uint64_t samples = std::stoi(arguments[3]);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<wm::test::GeneratedRank> job;
  const auto add = [&](int rank, std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t sample = first; sample < std::min(end, samples); ++sample)
      job[rank].add(20'000 * (sample + 1) + rank, 1 + static_cast<std::int64_t>(random() % (1U << 30)));
    job[rank].flush();
  };
  for (int rank = 0; rank < ranks; ++rank) {
    job.emplace_back(arguments[1], wm::test::GeneratedRank::Place{rank, ranks, 32}, samples);
    add(rank, 0, 1);
  }
  for (std::uint64_t first = 1; first < samples; first += kBurst) {
    for (int rank = 1; rank < ranks; ++rank) add(rank, first, first + kBurst);
  }
  std::ofstream("flooded").close();
  for (int naps = 0; access("resume", F_OK) != 0 && naps < 6000; ++naps) usleep(20'000);
  add(0, 1, samples);
  for (wm::test::GeneratedRank& rank : job) rank.finish();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
