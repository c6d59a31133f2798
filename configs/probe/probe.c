/* The probe of `wmpredict calibrate`: probe PEERS COMMUNICATORS
 * Each rank exchanges messages with its PEERS nearest ranks, then splits off COMMUNICATORS copies of the
 * world. It keeps everything until MPI_Finalize, so that the trace's peak holds all of it. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Libraries give a peer its fast path only after some messages: Open MPI's shared memory after 16. */
enum { kRounds = 24, kSmallBytes = 64, kLargeBytes = 32768 };

static char out[kLargeBytes], in[kLargeBytes];

static void exchange(int to, int from, int bytes) {
  MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  int rank, size, step, round, made;
  if (argc != 3) {
    fprintf(stderr, "usage: probe PEERS COMMUNICATORS\n");
    return 2;
  }
  const int peers = (int)strtol(argv[1], NULL, 10);
  const int communicators = (int)strtol(argv[2], NULL, 10);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  for (step = 1; 2 * step <= peers + 1 && step < size; ++step) {
    const int after = (rank + step) % size;
    const int before = (rank + size - step) % size;
    for (round = 0; round <= kRounds; ++round) {
      const int bytes = round < kRounds ? kSmallBytes : kLargeBytes;
      exchange(after, before, bytes);
      if (after != before) exchange(before, after, bytes);
    }
  }
  for (made = 0; made < communicators; ++made) {
    MPI_Comm copy;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &copy);
  }
  MPI_Finalize();
  return 0;
}
