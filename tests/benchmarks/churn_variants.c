// The loop of churn.c, made harder for a sampling tracer in one way at a time.
// Usage: churn_variants threads|large|changing PAIRS
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LIVE_BLOCKS = 4096, DEPTH = 8, LARGE_BYTES = 64 * 1024 };

typedef enum { SMALL, LARGE, CHANGING } Variant;

typedef struct {
  Variant variant;
  long pairs;
  uint64_t checksum;
} Loop;

__attribute__((noinline)) static char* allocate(int depth, size_t size) {
  char* block = depth ? allocate(depth - 1, size) : malloc(size);
  block[depth] = (char)depth;
  return block;
}

// Each bit of `path` below its highest chooses one of two calls, so every path has a stack of its own.
__attribute__((noinline)) static char* wander(unsigned path, size_t size) {
  if (path <= 1) return allocate(0, size);
  char* block = NULL;
  if (path & 1) {
    block = wander(path >> 1, size);
    __asm__ volatile("# odd");
  } else {
    block = wander(path >> 1, size);
    __asm__ volatile("# even");
  }
  return block;
}

static void* churn(void* argument) {
  Loop* loop = argument;
  char* live[LIVE_BLOCKS] = {0};
  uint64_t random = 1, checksum = 0;
  for (long i = 0; i < loop->pairs; i++) {
    random = random * 6364136223846793005u + 1442695040888963407u;
    size_t slot = (random >> 33) % LIVE_BLOCKS;
    free(live[slot]);
    if (loop->variant == CHANGING) {
      unsigned depth = 4 + (random >> 29) % 16;
      live[slot] = wander(1u << depth | ((random >> 10) & ((1u << depth) - 1)), 16 + (random >> 51));
    } else {
      live[slot] = allocate(DEPTH, loop->variant == LARGE ? LARGE_BYTES : 16 + (random >> 55));
    }
    checksum += (uint64_t)live[slot][0] + 1;
  }
  loop->checksum = checksum;
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Loop loop = {SMALL, atol(argv[2]), 0};
  if (strcmp(argv[1], "threads") == 0) {
    Loop other = loop;
    pthread_t thread;
    if (pthread_create(&thread, NULL, churn, &other) != 0) return 1;
    churn(&loop);
    pthread_join(thread, NULL);
  } else {
    loop.variant = strcmp(argv[1], "large") == 0 ? LARGE : CHANGING;
    churn(&loop);
  }
  printf("%llu\n", (unsigned long long)loop.checksum);
  return 0;
}
