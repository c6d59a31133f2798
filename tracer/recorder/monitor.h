// A background thread that samples the resident set and flushes the part. It takes no signals, has its
// own descriptors, and never calls the allocator or the loader.
#pragma once

#include <pthread.h>

namespace wm::recorder::monitor {

using CreateThread = int (*)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);

void start(CreateThread create_thread);

/// Takes a full measurement now, from the calling thread, before something is torn down.
void measure();

/// Measures and flushes for the last time.
void finish();

}  // namespace wm::recorder::monitor
