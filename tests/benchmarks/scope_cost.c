// The CPU time of the calls in wmpredict/scopes.h. Run it by itself, and under `wmpredict trace`.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wmpredict/scopes.h>

enum { kRounds = 5000000 };

static char arena[64];

static void keep(void* block) { __asm__ volatile("" : : "r"(block) : "memory"); }

static void scope_pair(void) {
  wm_scope_begin("solver");
  keep(NULL);
  wm_scope_end("solver");
}

static void malloc_pair(void) {
  void* block = malloc(sizeof arena);
  keep(block);
  free(block);
}

static void pool_pair(void) {
  wm_pool_alloc(arena, sizeof arena, NULL);
  keep(NULL);
  wm_pool_free(arena);
}

static double cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

static void measure(const char* name, void (*pair)(void)) {
  const double start = cpu_ns();
  for (int round = 0; round < kRounds; ++round) pair();
  printf("%-32s %6.1f ns\n", name, (cpu_ns() - start) / kRounds);
}

int main(void) {
  measure("malloc and free", malloc_pair);
  measure("scope begin and end", scope_pair);
  wm_scope_begin("outer");
  measure("malloc and free in a scope", malloc_pair);
  measure("pool alloc and free", pool_pair);
  wm_scope_end("outer");
  return 0;
}
