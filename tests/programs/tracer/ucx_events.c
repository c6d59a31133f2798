// UCX must hear of every unmapping, or it would go on using stale network registrations.
#include <sys/mman.h>
#include <ucm/api/ucm.h>

#include "scenario.h"

static char* volatile watched;
static volatile int events;

static void count_event(ucm_event_type_t type, ucm_event_t* event, void* unused) {
  (void)unused;
  events += type == UCM_EVENT_VM_UNMAPPED &&
            (size_t)(watched - (char*)event->vm_unmapped.address) < event->vm_unmapped.size;
}

SITE void* map_under_ucx(size_t bytes) {
  return touch(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
}

int main(void) {
  const ucs_status_t status = ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, count_event, NULL);
  watched = map_under_ucx(2 * MIB);
  munmap(watched, MIB);
  watched = malloc(MIB);
  free(watched);  // The C library unmaps this by a call that no preloaded library sees.
  printf("status %d, events %d\n", status, events);
  keep(malloc(2 * MIB));
  return 0;
}
