// Stands in for an OpenSHMEM library with the calls that Debian's lacks: Fortran's, and those of version 1.5.
// It has one PE, and never reuses a block.
#include <stddef.h>
#include <sys/mman.h>

static char* unused;

void shmem_init(void) {
  unused = mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
int shmem_my_pe(void) { return 0; }
int shmem_n_pes(void) { return 1; }

void* shmem_malloc(size_t bytes) { return (unused += bytes) - bytes; }
void* shmem_malloc_with_hints(size_t bytes, long hints) { return hints >= 0 ? shmem_malloc(bytes) : NULL; }

void shpalloc_(void** block, const int* words, int* status) {
  *block = shmem_malloc(4 * (size_t)*words);
  *status = 0;
}

void shpclmove_(void** block, const int* words, int* status) {
  shpalloc_(block, words, status);
  *status = 1;
}

void shpdeallc_(void** block, int* status) { *status = *block != NULL ? 0 : -3; }
