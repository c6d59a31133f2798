// Built twice, with the same code under two names.
#include <dlfcn.h>

#include "scenario.h"

SITE void* HOLDER(size_t bytes) { return keep(malloc(bytes)); }

void* allocate(size_t bytes) { return HOLDER(bytes); }

// Only this library's RUNPATH leads to the sibling.
void* open_sibling(void) { return dlopen("libsecond_plugin.so", RTLD_NOW); }
