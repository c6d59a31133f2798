// An MPI program whose memory follows known laws. Usage: planted CELLS [table]
// With "table", rank 0 also builds a short-lived table of P^2 entries, long before the peak of small runs.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SITE __attribute__((noinline)) static

enum { POOL_BLOCKS = 64, CHURN_PER_PEER = 20000 };

static void* volatile escaped;

SITE void* grab(size_t bytes) {
  void* block = malloc(bytes);
  if (block == NULL) abort();
  escaped = memset(block, 1, bytes);
  return block;
}

// The result is stored here, so that no site ends in a tail call and drops out of its stack.
static void* kept(void* block) { return escaped = block; }

SITE void* read_constants(void) { return kept(grab(3 << 20)); }
SITE void* own_cells(double cells, int ranks) { return kept(grab(8 * (size_t)(cells / ranks))); }
SITE void* build_halo(double cells, int ranks) {
  return kept(grab(48 * (size_t)pow(cells / ranks, 2.0 / 3)));
}
SITE void* stage_reduction(int ranks) { return kept(grab(4096 * (size_t)ceil(log2(ranks)))); }
SITE void* list_offsets(int ranks) { return kept(grab(56 * (size_t)ranks)); }
SITE void* thread_scratch(void) { return kept(grab(1 << 18)); }
SITE void* connect_peer(void) { return kept(grab(200)); }
SITE void* solve_workspace(void) { return kept(grab(2 << 20)); }
SITE void* plan_routes(int ranks) { return kept(grab(8 * (size_t)ranks * ranks)); }

SITE void churn(void) {
  static void* pool[POOL_BLOCKS];
  static unsigned state = 1;
  for (int i = 0; i < CHURN_PER_PEER; ++i) {
    state = state * 1664525 + 1013904223;
    void** slot = &pool[(state >> 8) % POOL_BLOCKS];
    free(*slot);
    *slot = grab(16 + (state >> 23));
  }
}

int main(int count, char** arguments) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const double cells = count > 1 ? strtod(arguments[1], NULL) : 1e6;

  read_constants();
  own_cells(cells, ranks);
  build_halo(cells, ranks);
  stage_reduction(ranks);
  list_offsets(ranks);
#pragma omp parallel
  kept(thread_scratch());
  for (int peer = 0; peer < ranks; ++peer) {
    churn();
    connect_peer();
  }
  if (count > 2 && rank == 0) free(plan_routes(ranks));
  free(solve_workspace());

  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
