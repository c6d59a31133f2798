// An MPI program in which rank r holds 10 (r + 1) MiB.
#include <mpi.h>

#include "scenario.h"

static int rank;

SITE void hold_by_rank(UNUSED_ARGUMENT) { keep(malloc(10 * MIB * (rank + 1))); }

static void abort_the_job(UNUSED_ARGUMENT) {
  keep(malloc(300 * MIB));
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Abort(MPI_COMM_WORLD, 5);
  for (;;) pause();
}

// The test ends the job once the file "ready" is there.
static void wait_for_the_end(UNUSED_ARGUMENT) {
  keep(malloc(300 * MIB));
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) announce_ready();
  for (;;) pause();
}

static void share_a_window(UNUSED_ARGUMENT) {
  MPI_Aint bytes = 256 * MIB;
  MPI_Win window;
  void* base = NULL;
  int unit = 1;
  MPI_Win_allocate_shared(rank == 0 ? bytes : 0, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &base);
  touch(base, bytes);
  MPI_Win_free(&window);
}

static void run_a_helper(const char* command) {
  hold_by_rank("");
  CHECK(system(command) == 0);
}

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {{"hold", hold_by_rank},     {"abort", abort_the_job},
                                       {"wait", wait_for_the_end}, {"window", share_a_window},
                                       {"helper", run_a_helper},   {0}};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int status = run_scenario(scenarios, count, arguments);
  MPI_Finalize();
  return status;
}
