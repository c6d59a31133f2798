#include "model/mpi/transport.h"

#include <mpi.h>
#include <stdlib.h>
#include <time.h>

enum { PIECE_BYTES = 1 << 30, POLLS_BEFORE_RESTING = 2000 };

static MPI_Comm team;
static int team_size;
static int started_by_caller;

static void start(int* index, int* count) {
  int level = 0;
  MPI_Initialized(&started_by_caller);
  if (!started_by_caller) MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_dup(MPI_COMM_WORLD, &team);
  MPI_Comm_rank(team, index);
  MPI_Comm_size(team, &team_size);
  *count = team_size;
}

// A process that waits for long, as for the leader to list a directory, must not take a core from it.
static void exchange_numbers(const uint64_t* outgoing, uint64_t* incoming) {
  MPI_Request request;
  MPI_Ialltoall(outgoing, 1, MPI_UINT64_T, incoming, 1, MPI_UINT64_T, team, &request);
  int done = 0;
  for (long polls = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done; ++polls) {
    if (polls > POLLS_BEFORE_RESTING) nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
}

// MPI counts in int, so a long message goes in pieces.
static int piece_of(struct wm_message message, uint64_t offset) {
  if (offset >= message.size) return 0;
  return message.size - offset < PIECE_BYTES ? (int)(message.size - offset) : PIECE_BYTES;
}

static void exchange_messages(const struct wm_message* outgoing, const struct wm_message* incoming) {
  MPI_Request* requests = (MPI_Request*)calloc(2 * (size_t)team_size, sizeof(MPI_Request));
  if (requests == NULL) MPI_Abort(team, 1);
  for (uint64_t offset = 0;; offset += PIECE_BYTES) {
    int count = 0;
    for (int peer = 0; peer < team_size; ++peer) {
      const int in = piece_of(incoming[peer], offset);
      const int out = piece_of(outgoing[peer], offset);
      if (in > 0) MPI_Irecv(incoming[peer].bytes + offset, in, MPI_BYTE, peer, 0, team, &requests[count++]);
      if (out > 0) MPI_Isend(outgoing[peer].bytes + offset, out, MPI_BYTE, peer, 0, team, &requests[count++]);
    }
    if (count == 0) break;
    for (int i = 0; i < count; ++i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  }
  free((void*)requests);
}

static void finish(void) {
  MPI_Comm_free(&team);
  if (!started_by_caller) MPI_Finalize();
}

const struct wm_transport wmpredict_transport_1 = {start, exchange_numbers, exchange_messages, finish};
