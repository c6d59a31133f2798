# Read in MVAPICH2 2.3.7.
title: MVAPICH2
constants:
  world_rank: {bytes: 1 KiB, estimated: a connection record for each rank (mpidi_pg.c)}
  communicator: {bytes: 12 KiB, estimated: as MPICH}
  communicator_member: {bytes: 8, estimated: as MPICH}
  group_member: {bytes: 0, estimated: as MPICH}
  max_ranks: {count: 32768, source: unless built --with-ch3-rank-bits=32}
  max_communicators: {count: 2048, estimated: as MPICH}
knobs:
  - set: {max_ranks: 0}
    how: build MVAPICH2 --with-ch3-rank-bits=32
    price: larger message headers
