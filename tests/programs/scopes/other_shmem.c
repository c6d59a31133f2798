// A program for the library in sma.c.
#include "tests/programs/tracer/scenario.h"

void shmem_init(void);
void* shmem_malloc_with_hints(size_t bytes, long hints);
void shpalloc_(void** block, const int* words, int* status);
void shpclmove_(void** block, const int* words, int* status);
void shpdeallc_(void** block, int* status);

static int status;

SITE void with_hints(void) { keep(shmem_malloc_with_hints(MIB, 0)); }
SITE void then_moved(void** block) { shpalloc_(block, &(int){100}, &status); }
SITE void then_freed(void** block) { shpalloc_(block, &(int){MIB / 8}, &status); }

int main(void) {
  void* block = NULL;
  shmem_init();
  then_freed(&block);
  shpdeallc_(&block, &status);
  then_moved(&block);
  shpclmove_(&block, &(int){MIB}, &status);
  with_hints();
  return 0;
}
