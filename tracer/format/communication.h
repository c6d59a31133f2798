// What a part keeps of a rank's communication: summaries, whose size does not grow with run time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wm::format {

/// A world rank that this one sent to. Receives are not recorded: their senders tell.
struct Peer {
  std::uint32_t rank : 31;
  std::uint32_t one_sided : 1;
};

/// Where a communicator's members lie in the world.
struct Shape {
  std::uint32_t size;
  std::uint32_t stride;  ///< world ranks between neighbouring members; 1 if they are not evenly spaced
  bool is_node;          ///< split by shared memory, so its size is the ranks per node

  bool operator==(const Shape&) const = default;
};

enum class ObjectKind : std::uint8_t { communicator, duplicate, window };

/// Communicators or windows of one shape, MPI_COMM_WORLD apart.
struct Objects {
  Shape shape;
  ObjectKind kind;
  std::uint32_t live;
  std::uint32_t most_live;
};

/// Blocking or not. A call that makes a communicator or a window is a collective on its parent.
enum class Operation : std::uint8_t {
  barrier,
  bcast,
  reduce,
  allreduce,
  gather,
  gatherv,
  scatter,
  scatterv,
  allgather,
  allgatherv,
  alltoall,
  alltoallv,
  reduce_scatter,
  scan,
  comm_dup,
  comm_split,
};
inline constexpr std::size_t kOperationCount = 16;

/// What each rank contributes; for an alltoall, to each other rank.
struct Message {
  std::uint64_t bytes;
  std::uint64_t elements;
};

/// All calls of one operation on communicators of one shape.
struct Collectives {
  Shape shape;
  Operation operation;
  bool in_place;
  std::uint64_t calls;
  Message smallest;
  Message largest;
  std::uint64_t roots;  ///< bit r % 64 for each member r that was the root
};

}  // namespace wm::format
