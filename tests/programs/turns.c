// Each rank briefly holds 64 MiB: one after another or, with any argument, all at once.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BYTES = 64 << 20 };

static void* volatile block;

int main(int count, char** arguments) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int turn = 0; turn < ranks; ++turn) {
    if (turn == (count > 1 ? 0 : rank)) {
      block = malloc(BYTES);
      if (block == NULL) abort();
      memset(block, 1, BYTES);
      if (count > 1) MPI_Barrier(MPI_COMM_WORLD);
      free(block);
      usleep(12000);  // A busy tracer reads a clock that ticks every few milliseconds.
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
