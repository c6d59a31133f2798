// A subject is a set of scenarios, and its first argument names the one to run.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

// A function that tests look for by name.
#define SITE __attribute__((noinline)) static

#define UNUSED_ARGUMENT __attribute__((unused)) const char* argument

#define CHECK(condition)                                              \
  do {                                                                \
    if (!(condition)) {                                               \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
      _exit(99);                                                      \
    }                                                                 \
  } while (0)

typedef struct {
  const char* name;
  void (*run)(const char* argument);
} Scenario;

// Stops the compiler from removing an allocation, or the writes to it.
static inline void* keep(void* block) {
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

static inline void* touch(void* block, size_t bytes) { return keep(memset(block, 1, bytes)); }

// Tells the test, through a file, that the moment has come for its signal.
static inline void announce_ready(void) {
  FILE* file = fopen("ready.tmp", "w");
  CHECK(file != NULL && fprintf(file, "%d\n", getpid()) > 0 && fclose(file) == 0);
  CHECK(rename("ready.tmp", "ready") == 0);
}

// The list ends with an empty entry.
static inline int run_scenario(const Scenario* scenarios, int count, char** arguments) {
  for (; count > 1 && scenarios->name != NULL; ++scenarios) {
    if (strcmp(scenarios->name, arguments[1]) != 0) continue;
    scenarios->run(count > 2 ? arguments[2] : "");
    return 0;
  }
  return 2;
}
