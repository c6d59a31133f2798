// Point-to-point and one-sided calls, and the requests that they leave pending.
#include "tracer/hooks/mpi/hook.h"

using namespace wm::hooks::mpi;
using Address = std::intptr_t;

#define WM_SEND_PARAMETERS const void *buffer, int count, Handle type, int peer, int tag, Handle comm
#define WM_SEND_ARGUMENTS buffer, count, type, peer, tag, comm

#define WM_SENDS(name, parameters, arguments) \
  WM_MPI_HOOK(name, parameters, arguments, is_seen(comm, peer), , , note_peer({comm}, peer))

#define WM_SEND_MODE(blocking, immediate, persistent)                                       \
  WM_SENDS(blocking, (WM_SEND_PARAMETERS), (WM_SEND_ARGUMENTS))                             \
  WM_SENDS(persistent, (WM_SEND_PARAMETERS, void* request), (WM_SEND_ARGUMENTS, request))   \
  WM_MPI_HOOK(immediate, (WM_SEND_PARAMETERS, void* request), (WM_SEND_ARGUMENTS, request), \
              is_seen(comm, peer), post_requests(target.routine_weight()), ,                \
              (note_peer({comm}, peer), post_requests(1)))

WM_SEND_MODE(Send, Isend, Send_init)
WM_SEND_MODE(Bsend, Ibsend, Bsend_init)
WM_SEND_MODE(Rsend, Irsend, Rsend_init)
WM_SEND_MODE(Ssend, Issend, Ssend_init)

WM_SENDS(Sendrecv,
         (const void* buffer, int count, Handle type, int peer, int tag, void* into, int room,
          Handle into_type, int source, int source_tag, Handle comm, void* result),
         (buffer, count, type, peer, tag, into, room, into_type, source, source_tag, comm, result))
WM_SENDS(Sendrecv_replace,
         (void* buffer, int count, Handle type, int peer, int tag, int source, int source_tag, Handle comm,
          void* result),
         (buffer, count, type, peer, tag, source, source_tag, comm, result))

// These say nothing about memory. They are hooked only to appear among the events of an exact trace.
#define WM_WAITS(name, parameters, arguments) WM_MPI_HOOK(name, parameters, arguments, true, , , )

WM_WAITS(Recv, (WM_SEND_PARAMETERS, void* result), (WM_SEND_ARGUMENTS, result))
WM_WAITS(Mrecv, (void* buffer, int count, Handle type, void* message, void* result),
         (buffer, count, type, message, result))
WM_WAITS(Probe, (int peer, int tag, Handle comm, void* result), (peer, tag, comm, result))
WM_WAITS(Mprobe, (int peer, int tag, Handle comm, void* message, void* result),
         (peer, tag, comm, message, result))
WM_WAITS(Win_fence, (int assertion, Handle window), (assertion, window))

#define WM_POSTS(name, parameters, arguments, number)                                                 \
  WM_MPI_HOOK(name, parameters, arguments, true, post_requests(target.routine_weight() * (number)), , \
              post_requests(number))

WM_POSTS(Irecv, (WM_SEND_PARAMETERS, void* request), (WM_SEND_ARGUMENTS, request), 1)
WM_POSTS(Imrecv, (void* buffer, int count, Handle type, void* message, void* request),
         (buffer, count, type, message, request), 1)
WM_POSTS(Start, (void* request), (request), 1)
WM_POSTS(Startall, (int count, void* requests), (count, requests), count)

#define WM_COMPLETES(name, parameters, arguments, number)                 \
  WM_MPI_HOOK(name, parameters, arguments, is_routine_completion(number), \
              post_requests(-target.routine_weight() * (number)), complete_requests(number), )

WM_COMPLETES(Wait, (void* request, void* result), (request, result), 1)
WM_COMPLETES(Waitall, (int count, void* requests, void* results), (count, requests, results), count)
WM_COMPLETES(Waitany, (int count, void* requests, int* index, void* result), (count, requests, index, result),
             1)
WM_COMPLETES(Request_free, (void* request), (request), 1)

WM_MPI_AFTER(Test, (void* request, int* done, void* result), (request, done, result),
             complete_requests(*done != 0))
WM_MPI_AFTER(Testall, (int count, void* requests, int* done, void* results), (count, requests, done, results),
             complete_requests(*done != 0 ? count : 0))
WM_MPI_AFTER(Testany, (int count, void* requests, int* index, int* done, void* result),
             (count, requests, index, done, result), complete_requests(*done != 0 && *index >= 0))
WM_MPI_AFTER(Testsome, (int count, void* requests, int* done, int* indices, void* results),
             (count, requests, done, indices, results), complete_requests(*done))
WM_MPI_AFTER(Waitsome, (int count, void* requests, int* done, int* indices, void* results),
             (count, requests, done, indices, results), complete_requests(*done))

#define WM_ACCESSES(name, parameters, arguments) \
  WM_MPI_HOOK(name, parameters, arguments, is_seen(window, peer), , , note_peer({window, true}, peer))

#define WM_ACCESS_MODES(name, with_request, parameters, arguments)                                 \
  WM_ACCESSES(name, parameters, arguments)                                                         \
  WM_MPI_HOOK(with_request, (WM_UNWRAP parameters, void* request), (WM_UNWRAP arguments, request), \
              is_seen(window, peer), post_requests(target.routine_weight()), ,                     \
              (note_peer({window, true}, peer), post_requests(1)))

#define WM_LOCAL_PARAMETERS void *buffer, int count, Handle type
#define WM_REMOTE_PARAMETERS int peer, Address offset, int remote_count, Handle remote_type
#define WM_REMOTE_ARGUMENTS peer, offset, remote_count, remote_type

WM_ACCESS_MODES(Put, Rput, (WM_LOCAL_PARAMETERS, WM_REMOTE_PARAMETERS, Handle window),
                (buffer, count, type, WM_REMOTE_ARGUMENTS, window))
WM_ACCESS_MODES(Get, Rget, (WM_LOCAL_PARAMETERS, WM_REMOTE_PARAMETERS, Handle window),
                (buffer, count, type, WM_REMOTE_ARGUMENTS, window))
WM_ACCESS_MODES(Accumulate, Raccumulate,
                (WM_LOCAL_PARAMETERS, WM_REMOTE_PARAMETERS, Handle op, Handle window),
                (buffer, count, type, WM_REMOTE_ARGUMENTS, op, window))
WM_ACCESS_MODES(Get_accumulate, Rget_accumulate,
                (WM_LOCAL_PARAMETERS, void* into, int room, Handle into_type, WM_REMOTE_PARAMETERS, Handle op,
                 Handle window),
                (buffer, count, type, into, room, into_type, WM_REMOTE_ARGUMENTS, op, window))
WM_ACCESSES(Fetch_and_op,
            (const void* buffer, void* into, Handle type, int peer, Address offset, Handle op, Handle window),
            (buffer, into, type, peer, offset, op, window))
WM_ACCESSES(Compare_and_swap,
            (const void* buffer, const void* expected, void* into, Handle type, int peer, Address offset,
             Handle window),
            (buffer, expected, into, type, peer, offset, window))
