/* LD_PRELOAD shim: the exact peak of live, requested heap bytes of a process.
 *
 *   cc -O2 -shared -fPIC -o exact_peak.so exact_peak.c
 *
 * At exit an MPI rank writes $EXACT_PEAK_DIR/<rank>.<pid>, holding one line:
 *
 *   rank  heap_peak_bytes  vm_hwm_bytes  table_bytes
 *
 * Block sizes live in a hash table in mmap'd memory, so the heap itself is laid
 * out as it would be without the shim. The table is resident and so is part of
 * VmHWM; table_bytes is what to subtract. A realloc replaces the old size with
 * the new one in a single step. Needs glibc.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void* __libc_valloc(size_t size);
void* __libc_pvalloc(size_t size);
void __libc_free(void* block);

/* ---- Table of live blocks: linear probing; callers hold the lock ---- */

struct slot {
  void* block; /* NULL when the slot is empty */
  size_t size;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct slot* table;
static size_t capacity; /* a power of two */
static size_t live_blocks, live_bytes, peak_bytes;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

static size_t home_of(const void* block) {
  uint64_t hash = ((uintptr_t)block >> 4) * 0x9e3779b97f4a7c15u;
  return (hash >> 32) & (capacity - 1);
}

/* The slot that holds block, or the empty slot where it belongs. */
static size_t find(const void* block) {
  size_t i = home_of(block);
  while (table[i].block && table[i].block != block) i = (i + 1) & (capacity - 1);
  return i;
}

/* Uses raw system calls because MPI libraries hook mmap and munmap. */
static void grow(void) {
  struct slot* old = table;
  size_t old_capacity = capacity;

  capacity = capacity ? 2 * capacity : 4096;
  table = (void*)syscall(SYS_mmap, NULL, capacity * sizeof *table, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0L);
  if (table == MAP_FAILED) abort();
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].block) table[find(old[i].block)] = old[i];
  if (old) syscall(SYS_munmap, old, old_capacity * sizeof *old);
}

static void remember(void* block, size_t size) {
  if (!block) return;
  if (4 * live_blocks >= 3 * capacity) grow();
  table[find(block)] = (struct slot){block, size};
  live_blocks++;
  live_bytes += size;
  if (live_bytes > peak_bytes) peak_bytes = live_bytes;
}

static void forget(const void* block) {
  if (!block || !table) return;
  size_t hole = find(block), mask = capacity - 1;
  if (!table[hole].block) return;
  live_blocks--;
  live_bytes -= table[hole].size;

  /* Move back every later entry whose probe sequence crosses the hole. */
  for (size_t i = (hole + 1) & mask; table[i].block; i = (i + 1) & mask) {
    if (((i - home_of(table[i].block)) & mask) >= ((i - hole) & mask)) {
      table[hole] = table[i];
      hole = i;
    }
  }
  table[hole].block = NULL;
}

/* ---- Allocator entry points ---- */

static void* track(void* block, size_t size) {
  lock();
  remember(block, size);
  unlock();
  return block;
}

void* malloc(size_t size) { return track(__libc_malloc(size), size); }
void* calloc(size_t count, size_t size) { return track(__libc_calloc(count, size), count * size); }
void* valloc(size_t size) { return track(__libc_valloc(size), size); }
void* pvalloc(size_t size) { return track(__libc_pvalloc(size), size); }

void* memalign(size_t alignment, size_t size) { return track(__libc_memalign(alignment, size), size); }

void* aligned_alloc(size_t alignment, size_t size) { return track(__libc_memalign(alignment, size), size); }

int posix_memalign(void** result, size_t alignment, size_t size) {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1))) return EINVAL;
  void* block = track(__libc_memalign(alignment, size), size);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

void* realloc(void* old, size_t size) {
  /* Locked throughout, or another thread could be handed the old address
   * while it is still in the table. */
  lock();
  void* block = __libc_realloc(old, size);
  if (block || size == 0) forget(old);
  remember(block, size);
  unlock();
  return block;
}

void free(void* block) {
  lock();
  forget(block);
  unlock();
  __libc_free(block);
}

/* ---- Report ---- */

static char report_path[PATH_MAX];
static pid_t rank_pid; /* 0 unless this process is a rank */
static int rank;

static size_t vm_hwm_bytes(void) {
  char status[8192] = "";
  int fd = open("/proc/self/status", O_RDONLY);
  if (fd < 0) return 0;
  ssize_t length = read(fd, status, sizeof status - 1);
  close(fd);
  const char* line = length > 0 ? strstr(status, "VmHWM:") : NULL;
  return line ? 1024 * strtoull(line + strlen("VmHWM:"), NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void) {
  pthread_atfork(lock, unlock, unlock);

  const char* directory = getenv("EXACT_PEAK_DIR");
  const char* rank_text = getenv("OMPI_COMM_WORLD_RANK");
  if (!rank_text) rank_text = getenv("PMI_RANK");
  if (!directory || !rank_text) return;
  rank = (int)strtol(rank_text, NULL, 10);
  rank_pid = getpid();
  snprintf(report_path, sizeof report_path, "%s/%d.%d", directory, rank, (int)rank_pid);

  /* Programs that the rank starts must not report as the rank. */
  unsetenv("EXACT_PEAK_DIR");
}

__attribute__((destructor)) static void finish(void) {
  if (getpid() != rank_pid) /* not a rank, or a fork of one */
    return;

  lock();
  size_t peak = peak_bytes, table_bytes = capacity * sizeof *table;
  unlock();

  int fd = open(report_path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (fd < 0) return;
  dprintf(fd, "%d %zu %zu %zu\n", rank, peak, vm_hwm_bytes(), table_bytes);
  close(fd);
}
