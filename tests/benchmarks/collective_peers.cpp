// Compares the modelled peers of collectives with those that Open MPI's own monitoring counts.
// `mpi_model.py collectives` runs it.
#define OMPI_SKIP_MPICXX 1
#include <dlfcn.h>
#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <vector>

#include "model/system/collectives.h"

namespace {

using wm::system::Operation;

class Monitor {
 public:
  explicit Monitor(int ranks) : ranks_(ranks) {
    int index = 0;
    int count = 0;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &count);
    // Open MPI 4.1 withdraws these counters' names during MPI_Init, though it goes on counting.
    if (void* again = dlsym(RTLD_DEFAULT, "mca_common_monitoring_register"))
      reinterpret_cast<void (*)(void*)>(again)(nullptr);
    if (MPI_T_pvar_get_index("pml_monitoring_messages_count", MPI_T_PVAR_CLASS_SIZE, &index) != MPI_SUCCESS ||
        MPI_T_pvar_session_create(&session_) != MPI_SUCCESS ||
        MPI_T_pvar_handle_alloc(session_, index, &world, &handle_, &count) != MPI_SUCCESS) {
      fmt::print(stderr, "Open MPI's monitoring is off. Add --mca pml_monitoring_enable 1.\n");
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_T_pvar_start(session_, handle_);
  }

  std::vector<std::size_t> messages_sent() const {
    std::vector<std::size_t> counts(ranks_);
    MPI_T_pvar_read(session_, handle_, counts.data());
    return counts;
  }

 private:
  int ranks_;
  MPI_T_pvar_session session_{};
  MPI_T_pvar_handle handle_{};
};

void call(Operation operation, int count, int size, MPI_Comm comm) {
  std::vector<double> out(operation == Operation::allreduce || operation == Operation::bcast ? count
                                                                                             : count * size);
  std::vector<double> in(out.size());
  const std::vector<int> counts(size, count);
  const std::vector<int> empty(size, 0);
  std::vector<int> offsets(size);
  for (int i = 0; i < size; ++i) offsets[i] = i * count;
  MPI_Datatype type = MPI_DOUBLE;
  using enum Operation;
  if (operation == barrier) MPI_Barrier(comm);
  if (operation == bcast) MPI_Bcast(out.data(), count, type, 0, comm);
  if (operation == reduce) MPI_Reduce(out.data(), in.data(), count, type, MPI_SUM, 0, comm);
  if (operation == allreduce) MPI_Allreduce(out.data(), in.data(), count, type, MPI_SUM, comm);
  if (operation == gather) MPI_Gather(out.data(), count, type, in.data(), count, type, 0, comm);
  if (operation == scatter) MPI_Scatter(out.data(), count, type, in.data(), count, type, 0, comm);
  if (operation == gatherv)
    MPI_Gatherv(out.data(), count, type, in.data(), counts.data(), offsets.data(), type, 0, comm);
  if (operation == allgather) MPI_Allgather(out.data(), count, type, in.data(), count, type, comm);
  if (operation == allgatherv)
    MPI_Allgatherv(out.data(), count, type, in.data(), counts.data(), offsets.data(), type, comm);
  if (operation == alltoall) MPI_Alltoall(out.data(), count, type, in.data(), count, type, comm);
  if (operation == alltoallv)
    MPI_Alltoallv(out.data(), empty.data(), offsets.data(), type, in.data(), empty.data(), offsets.data(),
                  type, comm);
}

/// `sent` has a row for each rank.
void report(const wm::system::Collective& call, const std::vector<char>& sent, int ranks) {
  std::array<int, 2> most{};
  std::array<double, 2> total{};
  int same = 0;
  for (int rank = 0; rank < call.group.size; ++rank) {
    std::vector<std::int64_t> real;
    for (int peer = 0; peer < ranks; ++peer) {
      if (peer != rank && (sent[rank * ranks + peer] != 0 || sent[peer * ranks + rank] != 0))
        real.push_back(peer);
    }
    wm::system::PeerSet modelled(rank, ranks);
    add_collective_peers({}, call, ranks, modelled);
    same += modelled.ranks() == real ? 1 : 0;
    const std::array sizes{static_cast<int>(real.size()), static_cast<int>(modelled.size())};
    for (const int side : {0, 1}) {
      most[side] = std::max(most[side], sizes[side]);
      total[side] += sizes[side];
    }
  }
  const auto size = static_cast<double>(call.group.size);
  fmt::print("{:<11}{:>6}{:>8}{:>8}{:>6}{:>9.1f}{:>7.1f}{:>11}\n", wm::system::name_of(call.operation), size,
             call.bytes, most[0], most[1], total[0] / size, total[1] / size, same);
}

}  // namespace

int main(int count, char** arguments) {
  using enum Operation;
  constexpr std::pair<Operation, int> kCases[] = {
      {barrier, 0},    {bcast, 1},    {bcast, 2048},   {reduce, 1},   {allreduce, 1}, {allreduce, 32768},
      {gather, 1},     {scatter, 1},  {scatter, 64},   {gatherv, 1},  {allgather, 1}, {allgather, 64},
      {allgatherv, 1}, {alltoall, 1}, {alltoall, 128}, {alltoallv, 0}};
  int rank = 0;
  int ranks = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const Monitor monitor(ranks);
  if (rank == 0) fmt::print("operation   ranks   bytes    most model     mean  model  same sets\n");
  for (const int size : {ranks * 3 / 4, ranks}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, rank, &comm);
    for (const auto& [operation, elements] : kCases) {
      const std::vector<std::size_t> before = monitor.messages_sent();
      if (rank < size) call(operation, elements, size, comm);
      const std::vector<std::size_t> after = monitor.messages_sent();
      std::vector<char> mine(ranks);
      for (int peer = 0; peer < ranks; ++peer) mine[peer] = after[peer] != before[peer] ? 1 : 0;
      std::vector<char> all(ranks * ranks);
      MPI_Gather(mine.data(), ranks, MPI_CHAR, all.data(), ranks, MPI_CHAR, 0, MPI_COMM_WORLD);
      if (rank == 0) report({operation, {size}, 8.0 * elements, 1.0 * elements}, all, ranks);
    }
  }
  MPI_Finalize();
}
