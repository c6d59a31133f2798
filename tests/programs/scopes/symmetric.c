// OpenSHMEM programs with sizes that tests know.
#include <shmem.h>
#include <shmemx.h>
#include <wmpredict/scopes.h>

#include "tests/programs/tracer/scenario.h"

#define SLOT 4096

SITE void* by_plain_call(void) { return keep(shmem_malloc(1 * MIB)); }
SITE void* by_zeroing(void) { return keep(shmem_calloc(2, MIB)); }
SITE void* by_align(void) { return keep(shmem_align(4096, 3 * MIB)); }
SITE void* by_hint(void) { return keep(shmemx_malloc_with_hint(4 * MIB, 0)); }
SITE void* by_old_call(void) { return keep(shmalloc(5 * MIB)); }
SITE void* by_old_align(void) { return keep(shmemalign(4096, 6 * MIB)); }
SITE void* then_resized(void) { return keep(shmem_realloc(NULL, 100)); }
SITE void* then_resized_by_old_name(void) { return keep(shrealloc(NULL, 100)); }
SITE void* then_freed(void) { return keep(shmem_malloc(9 * MIB)); }
SITE void* too_much(void) { return keep(shmem_malloc(MIB << 20)); }

// As old programs do, it never finalizes.
static void every_call(UNUSED_ARGUMENT) {
  start_pes(0);
  shmem_free(then_freed());
  shfree(then_freed());
  shmem_realloc(then_freed(), 0);
  CHECK(too_much() == NULL);
  CHECK(shmem_realloc(then_resized(), 7 * MIB) && shrealloc(then_resized_by_old_name(), 8 * MIB));
  CHECK(by_zeroing() && by_align() && by_hint() && by_old_call() && by_old_align() && by_plain_call());
}

SITE char* make_mailbox(size_t bytes) { return touch(shmem_malloc(bytes), bytes); }
SITE char* make_grid(size_t bytes) { return touch(shmem_align(64, bytes), bytes); }

// A slot for every PE, and a grid of this many MiB.
static void mailbox(const char* grid_mib) {
  shmem_init();
  const size_t me = shmem_my_pe();
  const int pes = shmem_n_pes();
  wm_scope_begin("exchange");
  char* slots = make_mailbox((size_t)SLOT * pes);
  wm_scope_end("exchange");
  char* grid = make_grid(strtol(grid_mib, NULL, 10) * MIB);
  shmem_barrier_all();
  for (int pe = 0; pe < pes; ++pe) shmem_putmem(slots + SLOT * me, grid, SLOT, pe);
  shmem_barrier_all();
  shmem_free(grid);
  shmem_free(slots);
  shmem_finalize();
}

int main(int count, char** arguments) {
  const Scenario scenarios[] = {{"every_call", every_call}, {"mailbox", mailbox}, {NULL, NULL}};
  return run_scenario(scenarios, count, arguments);
}
