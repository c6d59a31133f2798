// Eight-byte messages between two ranks: ping_pong ROUNDS blocking|immediate.
// Each rank waits for its message outside the calls that are counted, so that no spinning is.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static double message;

__attribute__((noinline)) void counted_round(int peer, int immediate) {
  double received;
  if (immediate) {
    MPI_Request requests[2];
    MPI_Status results[2];
    MPI_Irecv(&received, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, requests);
    MPI_Isend(&message, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, requests + 1);
    MPI_Waitall(2, requests, results);
  } else {
    MPI_Recv(&received, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&message, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1) MPI_Send(&message, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
  for (long round = strtol(argv[1], NULL, 10); round > 0; --round) {
    MPI_Probe(1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    counted_round(1 - rank, strcmp(argv[2], "immediate") == 0);
  }
  if (rank == 0) MPI_Recv(&message, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Finalize();
  return 0;
}
