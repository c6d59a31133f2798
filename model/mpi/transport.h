// All that the analysis asks of MPI. It is a module with a C interface, loaded only under a launcher, so that
// wmpredict starts quickly, and on machines without MPI.
#pragma once

#include <stdint.h>

struct wm_message {
  char* bytes;
  uint64_t size;
};

/// Each array has one entry for each process. MPI's own errors end the job.
struct wm_transport {
  void (*start)(int* index, int* count);
  void (*exchange_numbers)(const uint64_t* outgoing, uint64_t* incoming);
  void (*exchange_messages)(const struct wm_message* outgoing, const struct wm_message* incoming);
  void (*finish)(void);
};

#define WM_TRANSPORT_SYMBOL "wmpredict_transport_1"
