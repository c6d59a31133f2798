// Makes heap events that a test can foretell.
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "scenario.h"

enum { THREADS = 4, SLOTS = 64 };

static void* free_it(void* block) {
  free(block);
  return NULL;
}

SITE void scripted(UNUSED_ARGUMENT) {
  void* grown = keep(realloc(keep(malloc(1001)), 300002));
  free(keep(calloc(3, 1001)));
  CHECK(realloc(keep(memalign(64, 1004)), 0) == NULL);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, free_it, grown) == 0 && pthread_join(thread, NULL) == 0);
  keep(malloc(1005));
}

static void* slots[SLOTS];

// Blocks move in realloc, and their old addresses go straight to other threads.
SITE void* pass_around(void* rounds) {
  for (long i = 0; i < (long)rounds; ++i) {
    void* other = __atomic_exchange_n(&slots[i % SLOTS], malloc(16 + i % 500), __ATOMIC_ACQ_REL);
    if (other != NULL) free(realloc(other, 2000 + i % 3000));
  }
  return NULL;
}

static void in_threads(const char* rounds) {
  mallopt(M_ARENA_MAX, 1);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i)
    CHECK(pthread_create(&threads[i], NULL, pass_around, (void*)strtol(rounds, NULL, 10)) == 0);
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
}

SITE void many(const char* pairs) {
  for (long i = 0; i < strtol(pairs, NULL, 10); ++i) free(keep(malloc(100 + i % 7)));
  keep(malloc(7 * MIB));
}

static void killed(const char* pairs) {
  many(pairs);
  raise(SIGKILL);
}

// The child shares the parent's ring, and must keep out of it.
static void with_child(const char* pairs) {
  if (fork() == 0) {
    many(pairs);
    exit(0);
  }
  many(pairs);
  wait(NULL);
}

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {{"scripted", scripted}, {"threads", in_threads}, {"many", many},
                                       {"killed", killed},     {"fork", with_child},    {0}};
  return run_scenario(scenarios, count, arguments);
}
