// An MPI program whose memory grows: with the ranks, or with time.
#include <mpi.h>
#include <wmpredict/scopes.h>

#include "tests/programs/tracer/scenario.h"

static int rank;
static int ranks;

SITE void* make_field(size_t bytes) { return touch(malloc(bytes), bytes); }
SITE void* make_table(size_t bytes) { return touch(calloc(1, bytes), bytes); }

static void with_ranks(UNUSED_ARGUMENT) {
  if (rank == 0) wm_parameter("cells", 1 << 20);
  wm_phase("solve");
  wm_scope_begin("solver");
  char* field = make_field(48 * MIB / ranks);
  wm_scope_begin("halo");
  make_table(4096 * (size_t)ranks);
  wm_pool_alloc(field, 96 * (size_t)ranks, "Link");
  wm_scope_end("halo");
  wm_scope_end("solver");
}

SITE void forget_a_buffer(void) { touch(malloc(MIB), MIB); }

// The last rank leaks until the file `checkpoint` appears, and fails if it gets to this many MiB first.
static void with_time(const char* limit) {
  int is_over = 0;
  for (int leaked = 0; !is_over; ++leaked) {
    if (rank == ranks - 1) {
      CHECK(leaked < strtol(limit, NULL, 10));
      wm_scope_begin("cache");
      forget_a_buffer();
      wm_scope_end("cache");
      is_over = access("checkpoint", F_OK) == 0;
    }
    usleep(25000);
    MPI_Bcast(&is_over, 1, MPI_INT, ranks - 1, MPI_COMM_WORLD);
  }
}

int main(int count, char** arguments) {
  const Scenario scenarios[] = {{"with_ranks", with_ranks}, {"with_time", with_time}, {NULL, NULL}};
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int status = run_scenario(scenarios, count, arguments);
  MPI_Finalize();
  return status;
}
