// Another profiling tool, which stands between the tracer's MPI_ hooks and its PMPI_ ones.
#include <mpi.h>

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request* request) {
  return PMPI_Isend(buffer, count, type, peer, tag, comm, request);
}

int MPI_Cart_create(MPI_Comm comm, int axes, const int lengths[], const int periodic[], int reorder,
                    MPI_Comm* made) {
  return PMPI_Cart_create(comm, axes, lengths, periodic, reorder, made);
}
