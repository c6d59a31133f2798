// The tutorial's program: heat diffusing in a periodic cube. Usage: heat EDGE
// It has a fault that no small run shows. Build with -DMENDED to take it out.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { AXES = 3, STEPS = 10 };

struct brick {
  MPI_Comm grid;
  int cells[AXES];  // with a layer of halo on each side
  int below[AXES];
  int above[AXES];
};

static struct brick cut_cube(int edge, int ranks) {
  struct brick brick;
  int sides[AXES] = {0, 0, 0};
  const int periodic[AXES] = {1, 1, 1};
  MPI_Dims_create(ranks, AXES, sides);
  MPI_Cart_create(MPI_COMM_WORLD, AXES, sides, periodic, 0, &brick.grid);
  for (int axis = 0; axis < AXES; ++axis) {
    brick.cells[axis] = (edge + sides[axis] - 1) / sides[axis] + 2;
    MPI_Cart_shift(brick.grid, axis, 1, &brick.below[axis], &brick.above[axis]);
  }
  return brick;
}

static size_t cell_count(const struct brick* brick) {
  return (size_t)brick->cells[0] * brick->cells[1] * brick->cells[2];
}

static double* make_field(const struct brick* brick, double heat) {
  double* field = malloc(cell_count(brick) * sizeof *field);
  for (size_t cell = 0; cell < cell_count(brick); ++cell) field[cell] = heat;
  return field;
}

static int count_senders(const struct brick* brick, int rank, int ranks) {
  int* sends = calloc(ranks, sizeof *sends);
  for (int axis = 0; axis < AXES; ++axis) sends[brick->below[axis]] = sends[brick->above[axis]] = 1;
  int senders = 0;
#ifdef MENDED
  (void)rank;
  MPI_Reduce_scatter_block(sends, &senders, 1, MPI_INT, MPI_SUM, brick->grid);
#else
  int* who_sends_to_whom = malloc((size_t)ranks * ranks * sizeof(int));
  MPI_Allgather(sends, ranks, MPI_INT, who_sends_to_whom, ranks, MPI_INT, brick->grid);
  for (int other = 0; other < ranks; ++other) senders += who_sends_to_whom[(size_t)other * ranks + rank];
  free(who_sends_to_whom);
#endif
  free(sends);
  return senders;
}

static void send_layer(const struct brick* brick, double* field, int axis, int up) {
  const int last = brick->cells[axis] - 1;
  int layer[AXES] = {brick->cells[0], brick->cells[1], brick->cells[2]};
  layer[axis] = 1;
  MPI_Datatype types[2];
  const int places[2] = {up ? last - 1 : 1, up ? 0 : last};
  for (int i = 0; i < 2; ++i) {
    int start[AXES] = {0, 0, 0};
    start[axis] = places[i];
    MPI_Type_create_subarray(AXES, brick->cells, layer, start, MPI_ORDER_C, MPI_DOUBLE, &types[i]);
    MPI_Type_commit(&types[i]);
  }
  MPI_Sendrecv(field, 1, types[0], up ? brick->above[axis] : brick->below[axis], 0, field, 1, types[1],
               up ? brick->below[axis] : brick->above[axis], 0, brick->grid, MPI_STATUS_IGNORE);
  for (int i = 0; i < 2; ++i) MPI_Type_free(&types[i]);
}

static void diffuse(const struct brick* brick, const double* from, double* to) {
  const size_t row = brick->cells[2];
  const size_t plane = row * brick->cells[1];
  for (size_t i = plane; i < cell_count(brick) - plane; ++i) {
    to[i] =
        (from[i - 1] + from[i + 1] + from[i - row] + from[i + row] + from[i - plane] + from[i + plane]) / 6;
  }
}

int main(int count, char** arguments) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const struct brick brick = cut_cube(count > 1 ? (int)strtol(arguments[1], NULL, 10) : 100, ranks);
  const int senders = count_senders(&brick, rank, ranks);

  double* fields[2];
  for (int i = 0; i < 2; ++i) fields[i] = make_field(&brick, rank == 0 ? 100 : 20);
  for (int step = 0; step < STEPS; ++step) {
    for (int side = 0; side < 2 * AXES; ++side) send_layer(&brick, fields[step % 2], side / 2, side % 2);
    diffuse(&brick, fields[step % 2], fields[1 - step % 2]);
  }
  if (rank == 0) printf("%d steps done; rank 0 hears from %d ranks\n", STEPS, senders);
  for (int i = 0; i < 2; ++i) free(fields[i]);
  MPI_Finalize();
  return 0;
}
