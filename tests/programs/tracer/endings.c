// Holds 300 MiB, and then ends in the way that it is told to.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "scenario.h"

SITE void hold_last_block(void) { keep(malloc(300 * MIB)); }

static void by_exit(const char* status) {
  puts("done");
  exit(atoi(status));
}

static void by_immediate_exit(const char* status) { _exit(atoi(status)); }

static void by_abort(UNUSED_ARGUMENT) { abort(); }

static void by_signal(UNUSED_ARGUMENT) {
  announce_ready();
  for (;;) pause();
}

SITE void ask_for_too_much(const char* way) {
  const size_t bytes = (size_t)1 << 60;
  if (strcmp(way, "mmap") == 0) {
    if (mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) abort();
  } else if (strcmp(way, "crumbs") == 0) {
    while (keep(malloc(1000)) != NULL) {
    }
    abort();
  } else if (keep(malloc(bytes)) == NULL) {
    abort();
  }
}

static void leave(int signal) {
  (void)signal;
  _exit(7);
}

// As a crash handler does: on a small stack of its own, at whatever point the signal finds the program.
static void by_exit_in_handler(const char* microseconds) {
  const size_t guard = 64 * 1024;
  const size_t size = sysconf(_SC_MINSIGSTKSZ) + 2048;
  char* pages = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages + guard, size, PROT_READ | PROT_WRITE) == 0);
  CHECK(sigaltstack(&(stack_t){.ss_sp = pages + guard, .ss_size = size}, NULL) == 0);
  CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL) == 0);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = atoi(microseconds)}, NULL);
  for (;;) free(keep(malloc(8192)));
}

static void* print_last(void* main_thread) {
  pthread_join((pthread_t)main_thread, NULL);
  puts("still in the buffer");
  return NULL;
}

static void by_last_thread(UNUSED_ARGUMENT) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, print_last, (void*)pthread_self()) == 0);
  pthread_exit(NULL);
}

// Reports each SIGUSR1 or SIGTERM, and leaves at a SIGUSR2.
static void after_signals(UNUSED_ARGUMENT) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGUSR2);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  announce_ready();
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal != SIGUSR2;) {
    puts(signal == SIGTERM ? "TERM" : "USR1");
    fflush(stdout);
  }
}

int main(int count, char** arguments) {
  static const Scenario scenarios[] = {{"exit", by_exit},
                                       {"_exit", by_immediate_exit},
                                       {"abort", by_abort},
                                       {"wait", by_signal},
                                       {"too-much", ask_for_too_much},
                                       {"handler", by_exit_in_handler},
                                       {"last-thread", by_last_thread},
                                       {"sigwait", after_signals},
                                       {0}};
  hold_last_block();
  return run_scenario(scenarios, count, arguments);
}
