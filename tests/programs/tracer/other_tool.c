// Stands for another preloaded tool: it reports the calls that reach it.
#include <dlfcn.h>

#include "scenario.h"

static void report(const char* line) { CHECK(write(STDOUT_FILENO, line, strlen(line)) > 0); }

void* malloc(size_t bytes) {
  static void* (*next)(size_t);
  if (next == NULL) next = dlsym(RTLD_NEXT, "malloc");
  if (bytes == 10 * MIB) report("other tool saw malloc\n");
  return next(bytes);
}

int MPI_Init(int* count, char*** arguments) {
  report("other tool saw MPI_Init\n");
  int (*next)(int*, char***) = dlsym(RTLD_NEXT, "PMPI_Init");
  return next(count, arguments);
}
