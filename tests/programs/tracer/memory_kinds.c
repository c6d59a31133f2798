// Memory that is requested but not resident, or resident but never requested from malloc.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "scenario.h"

static char static_array[200 * MIB];

static void touch_a_tenth(UNUSED_ARGUMENT) { touch(malloc(1024 * MIB), 100 * MIB); }

static void touch_static_array(UNUSED_ARGUMENT) { touch(static_array, sizeof static_array); }

static void map_past_the_hooks(UNUSED_ARGUMENT) {
  touch((void*)syscall(SYS_mmap, NULL, 100 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        100 * MIB);
}

#define MAP_PRIVATELY(bytes) mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)

SITE void by_mmap_with_a_hole(void) {
  char* pages = touch(MAP_PRIVATELY(12 * MIB), 12 * MIB);
  CHECK(munmap(pages + MIB, 2 * MIB) == 0);
}

SITE void by_mremap(void) { touch(mremap(MAP_PRIVATELY(MIB), MIB, 11 * MIB, MREMAP_MAYMOVE), 11 * MIB); }

SITE void by_sbrk(void) { touch(sbrk(12 * MIB), 12 * MIB); }

SITE void by_system_v(void) {
  const int id = shmget(IPC_PRIVATE, 13 * MIB, 0600);
  void* pages = shmat(id, NULL, 0);
  CHECK(shmctl(id, IPC_RMID, NULL) == 0 && pages != MAP_FAILED);
  touch(pages, 13 * MIB);
}

SITE void by_posix_shm(void) {
  char name[64];
  snprintf(name, sizeof name, "/memory-kinds-%d", getpid());
  const int file = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
  CHECK(shm_unlink(name) == 0 && ftruncate(file, 14 * MIB) == 0);
  touch(mmap(NULL, 14 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), 14 * MIB);
}

SITE void by_reading_a_file(void) {
  const int file = open("input", O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(file, 15 * MIB) == 0);
  CHECK(memchr(mmap(NULL, 15 * MIB, PROT_READ, MAP_PRIVATE, file, 0), 1, 15 * MIB) == NULL);
}

static void map_in_every_way(UNUSED_ARGUMENT) {
  by_mmap_with_a_hole();
  by_mremap();
  by_sbrk();
  by_system_v();
  by_posix_shm();
  by_reading_a_file();
}

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {{"sparse", touch_a_tenth},
                                       {"static", touch_static_array},
                                       {"raw", map_past_the_hooks},
                                       {"mappings", map_in_every_way},
                                       {0}};
  return run_scenario(scenarios, count, arguments);
}
