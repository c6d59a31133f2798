/* A few iterations of BoomerAMG-preconditioned CG on the 7-point Laplacian of
 * an EDGE^3 grid, which is cut into one brick per rank.
 *
 * Usage: hypre_amg EDGE
 */
#include <HYPRE.h>
#include <HYPRE_krylov.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITERATIONS = 3, STENCIL = 7, MAX_EDGE = 1290 /* 32-bit row numbers */ };

static int edge;
static int bricks[3]; /* per axis */

/* The first grid coordinate of brick b along an axis. */
static int brick_start(int axis, int b) { return b * edge / bricks[axis]; }

/* The matrix row of a grid point. Rows are numbered brick by brick in rank
 * order, axis 0 running fastest among bricks and within each brick. */
static HYPRE_BigInt row_of(const int point[3]) {
  int start[3], width[3];
  for (int axis = 0; axis < 3; axis++) {
    int b = ((point[axis] + 1) * bricks[axis] - 1) / edge;
    start[axis] = brick_start(axis, b);
    width[axis] = brick_start(axis, b + 1) - start[axis];
  }
  int before = start[2] * edge * edge + width[2] * (start[1] * edge + width[1] * start[0]);
  int within = ((point[2] - start[2]) * width[1] + point[1] - start[1]) * width[0] + point[0] - start[0];
  return before + within;
}

static void set_row(HYPRE_IJMatrix matrix, const int point[3]) {
  HYPRE_BigInt row = row_of(point), columns[STENCIL] = {row};
  double values[STENCIL] = {6.0};
  HYPRE_Int count = 1;

  for (int axis = 0; axis < 3; axis++) {
    for (int step = -1; step <= 1; step += 2) {
      int neighbor[3] = {point[0], point[1], point[2]};
      neighbor[axis] += step;
      if (neighbor[axis] < 0 || neighbor[axis] >= edge) continue;
      columns[count] = row_of(neighbor);
      values[count++] = -1.0;
    }
  }
  HYPRE_IJMatrixSetValues(matrix, 1, &count, &row, columns, values);
}

/* The rows of the brick whose corner points are low and high. */
static HYPRE_IJMatrix make_matrix(const int low[3], const int high[3]) {
  HYPRE_BigInt first = row_of(low), last = row_of(high);
  HYPRE_IJMatrix matrix;
  HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &matrix);
  HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);

  HYPRE_Int* row_sizes = malloc((last - first + 1) * sizeof *row_sizes);
  for (int i = 0; i <= last - first; i++) row_sizes[i] = STENCIL;
  HYPRE_IJMatrixSetRowSizes(matrix, row_sizes);
  free(row_sizes);

  HYPRE_IJMatrixInitialize(matrix);
  for (int z = low[2]; z <= high[2]; z++)
    for (int y = low[1]; y <= high[1]; y++)
      for (int x = low[0]; x <= high[0]; x++) set_row(matrix, (int[3]){x, y, z});
  HYPRE_IJMatrixAssemble(matrix);
  return matrix;
}

static HYPRE_IJVector make_vector(HYPRE_BigInt first, HYPRE_BigInt last, double value) {
  HYPRE_IJVector vector;
  HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &vector);
  HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
  HYPRE_IJVectorInitialize(vector);
  for (HYPRE_BigInt row = first; row <= last; row++) HYPRE_IJVectorSetValues(vector, 1, &row, &value);
  HYPRE_IJVectorAssemble(vector);
  return vector;
}

/* Returns the relative residual. */
static double solve(HYPRE_IJMatrix matrix, HYPRE_IJVector rhs, HYPRE_IJVector solution) {
  HYPRE_ParCSRMatrix a;
  HYPRE_ParVector b, x;
  HYPRE_IJMatrixGetObject(matrix, (void**)&a);
  HYPRE_IJVectorGetObject(rhs, (void**)&b);
  HYPRE_IJVectorGetObject(solution, (void**)&x);

  /* One V-cycle with hypre's default coarsening and smoothing. */
  HYPRE_Solver amg;
  HYPRE_BoomerAMGCreate(&amg);
  HYPRE_BoomerAMGSetMaxIter(amg, 1);
  HYPRE_BoomerAMGSetTol(amg, 0.0);

  HYPRE_Solver cg;
  HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
  HYPRE_ParCSRPCGSetMaxIter(cg, ITERATIONS);
  HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
  HYPRE_ParCSRPCGSetup(cg, a, b, x);
  HYPRE_ParCSRPCGSolve(cg, a, b, x);
  HYPRE_ClearError(HYPRE_ERROR_CONV); /* stopping early is intended */

  double residual;
  HYPRE_ParCSRPCGGetFinalRelativeResidualNorm(cg, &residual);
  HYPRE_ParCSRPCGDestroy(cg);
  HYPRE_BoomerAMGDestroy(amg);
  return residual;
}

int main(int argc, char** argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 3, bricks);

  edge = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
  if (edge < bricks[0] || edge > MAX_EDGE) {
    if (rank == 0) fprintf(stderr, "usage: hypre_amg EDGE (%d to %d)\n", bricks[0], MAX_EDGE);
    MPI_Finalize();
    return 2;
  }

  int low[3], high[3];
  for (int axis = 0, rest = rank; axis < 3; rest /= bricks[axis++]) {
    low[axis] = brick_start(axis, rest % bricks[axis]);
    high[axis] = brick_start(axis, rest % bricks[axis] + 1) - 1;
  }

  HYPRE_Init();
  HYPRE_IJMatrix matrix = make_matrix(low, high);
  HYPRE_IJVector rhs = make_vector(row_of(low), row_of(high), 1.0);
  HYPRE_IJVector solution = make_vector(row_of(low), row_of(high), 0.0);

  double residual = solve(matrix, rhs, solution);
  if (rank == 0) printf("relative residual %.3e\n", residual);
  int failed = HYPRE_GetError() || !(residual < 1.0);

  HYPRE_IJVectorDestroy(solution);
  HYPRE_IJVectorDestroy(rhs);
  HYPRE_IJMatrixDestroy(matrix);
  HYPRE_Finalize();
  MPI_Finalize();
  return failed;
}
