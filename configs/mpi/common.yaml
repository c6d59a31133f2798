# Figures for every stack. The library's file, then the transport's, may replace them.
# Each constant has a type (bytes, count, factor, flag or text) and a basis (source, measured or estimated).
title: MPI
constants:
  driver_bytes_per_queue_pair: {bytes: 2 KiB, estimated: driver and firmware state}
  launcher_per_world_rank: {bytes: 1 KiB, estimated: "PMIx store and daemon; openpmix/openpmix#129 saw 10 KiB in 2016"}
  pending_request: {bytes: 512, estimated: a request and its descriptor}
  window_member: {bytes: 32, estimated: "base address, size, unit and key of each member"}
  world_rank: {bytes: 0, source: no table per rank}
  on_node_peer: {bytes: 0, source: no record beyond the tables per rank}
  max_ranks: {count: 0, estimated: 0 is no known limit}
  max_communicators: {count: 0, estimated: 0 is no known limit}

  # Error bands. None was measured on a large InfiniBand job.
  error_low: {factor: 0.75, estimated: suggested band of 25%}
  error_high: {factor: 1.25, estimated: suggested band of 25%}
  world_error_factor: {factor: 3, estimated: "pmodels/mpich#7199 saw 13.4 kB a rank where the formula gives 4.1"}
  library_error_factor: {factor: 1, estimated: nothing beyond the transport's band}
