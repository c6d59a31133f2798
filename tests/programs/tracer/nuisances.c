// Legal things that have upset other tracers. Plug-ins are looked for in the directory given.
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>

#include "scenario.h"

enum { ROUNDS = 100 };

static void* open_plugin(const char* directory, const char* name) {
  char path[4096];
  snprintf(path, sizeof path, "%s/lib%s_plugin.so", directory, name);
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  CHECK(plugin != NULL);
  return plugin;
}

// Returns where the plug-in was.
static void* allocate_in_plugin(const char* directory, const char* name, size_t bytes) {
  void* plugin = open_plugin(directory, name);
  void* (*allocate)(size_t) = dlsym(plugin, "allocate");
  allocate(bytes);
  dlclose(plugin);
  return allocate;
}

static void* load_and_unload(void* directory) {
  for (int i = 0; i < ROUNDS; ++i) allocate_in_plugin(directory, i % 2 ? "first" : "second", 100);
  return NULL;
}

static int allocate_in_callback(struct dl_phdr_info* info, size_t size, void* unused) {
  (void)unused;
  free(keep(malloc(size + info->dlpi_phnum)));
  return 0;
}

static void* iterate(void* unused) {
  for (int i = 0; i < ROUNDS; ++i) dl_iterate_phdr(allocate_in_callback, NULL);
  return unused;
}

static void* trace_back(void* unused) {
  void* frames[16];
  for (int i = 0; i < ROUNDS; ++i) free(backtrace_symbols(frames, backtrace(frames, 16)));
  return unused;
}

static void contend_for_the_loader(const char* directory) {
  void* (*const work[])(void*) = {load_and_unload, load_and_unload, iterate, trace_back};
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) CHECK(pthread_create(&threads[i], NULL, work[i], (void*)directory) == 0);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
}

static void swap_plugins(const char* directory) {
  void* places[2];
  for (int i = 0; i < 2; ++i)
    places[i] = allocate_in_plugin(directory, i ? "second" : "first", 10000 * (i + 1));
  puts(places[0] == places[1] ? "same address" : "another address");
  keep(malloc(MIB));
}

static void follow_runpath(const char* directory) {
  void* (*open_sibling)(void) = dlsym(open_plugin(directory, "first"), "open_sibling");
  CHECK(open_sibling() != NULL);
}

static void run_mpi_plugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  CHECK(plugin != NULL);
  int (*plugin_main)(int, char**) = dlsym(plugin, "main");
  CHECK(plugin_main(2, (char*[]){"plugin", "hold", NULL}) == 0);
}

// Enough recorded allocations to make the tracer extend its files.
static void keep_the_tracer_busy(void) {
  for (int i = 0; i < 20000; ++i) free(keep(malloc(5000)));
}

static void reuse_descriptors(UNUSED_ARGUMENT) {
  printf("first descriptor: %d\n", open("/dev/null", O_RDONLY));
  for (int descriptor = 2; descriptor < 1024; ++descriptor) close(descriptor);
  CHECK(open("results", O_WRONLY | O_CREAT | O_TRUNC, 0600) == 2);
  for (int descriptor = 3; descriptor < 64; ++descriptor) dup2(2, descriptor);
  keep_the_tracer_busy();
  CHECK(chdir("/") == 0);
  keep(malloc(10 * MIB));
}

static void remove_run_directory(const char* new_standard_error) {
  if (*new_standard_error != '\0') CHECK(dup2(open(new_standard_error, O_WRONLY | O_CREAT, 0600), 2) == 2);
  CHECK(unsetenv("LD_PRELOAD") == 0 && system("rm -r run") == 0);
}

static void* allocate_for_ever(void* unused) {
  for (;;) free(keep(malloc(5000)));
  return unused;
}

static void fork_amid_allocations(UNUSED_ARGUMENT) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, allocate_for_ever, NULL) == 0);
  for (int i = 0; i < 20; ++i) {
    const pid_t child = i % 2 ? fork() : _Fork();  // The second kind runs no fork handlers.
    if (child == 0) {
      keep(malloc(100 * MIB));
      _exit(0);
    }
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  keep(malloc(10 * MIB));
}

static void enter_user_namespace(UNUSED_ARGUMENT) {
  printf("unshare: %d\n", unshare(CLONE_NEWUSER));
  keep(malloc(10 * MIB));
}

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {{"loader", contend_for_the_loader},
                                       {"swap", swap_plugins},
                                       {"runpath", follow_runpath},
                                       {"mpi-plugin", run_mpi_plugin},
                                       {"descriptors", reuse_descriptors},
                                       {"remove-run", remove_run_directory},
                                       {"fork", fork_amid_allocations},
                                       {"unshare", enter_user_namespace},
                                       {0}};
  return run_scenario(scenarios, count, arguments);
}
