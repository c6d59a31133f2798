# MVAPICH2 2.3.7's own channel. Read in src/mpid/ch3/channels/mrail/src/{gen2,rdma}/.
title: mrail
constants:
  MV2_ON_DEMAND_THRESHOLD: {count: 64, source: jobs up to this size connect all pairs at start-up}
  MV2_VBUF_TOTAL_SIZE: {bytes: 16 KiB, source: ibv_param.c; 17 KiB on Xeon 8280}
  MV2_VBUF_POOL_SIZE: {count: 80, source: ibv_param.h}
  small_buffers: {bytes: 5376, source: one of 256 B and one of 5 KiB (ibv_param.h)}
  MV2_DEFAULT_MAX_CQ_SIZE: {count: 40000, source: ibv_param.h}
  MV2_USE_SRQ: {flag: 1, source: ibv_param.c}
  MV2_SRQ_SIZE: {count: 80, source: ibv_param.c}
  MV2_SRQ_MAX_SIZE: {count: 8192, source: ibv_param.c}

  # Per RC connection.
  MV2_DEFAULT_MAX_SEND_WQE: {count: 64, source: ibv_param.h}
  MV2_MAX_INLINE_SIZE: {bytes: 168, source: ibv_param.c}
  MV2_INITIAL_PREPOST_DEPTH: {count: 10, source: without SRQ (ibv_param.h)}
  MV2_PREPOST_DEPTH: {count: 64, source: without SRQ (ibv_param.h)}
  spare_buffers_per_peer: {count: 16, estimated: without SRQ}
  MV2_POLLING_SET_LIMIT: {count: 64, source: peers with the RDMA fast path}
  MV2_NUM_RDMA_BUFFER: {count: 16, source: ibv_param.c}
  MV2_RDMA_FP_BUFFER_SIZE: {bytes: 5 KiB, source: 4 KiB on untuned CPUs}

  # The UD hybrid of large jobs.
  MV2_USE_UD_HYBRID: {flag: 1, source: the default build}
  MV2_HYBRID_ENABLE_THRESHOLD: {count: 512, source: ibv_param.c}
  MV2_HYBRID_MAX_RC_CONN: {count: 0, source: "0 is the default: 64, or 128 from 4096 ranks"}
  MV2_UD_VBUF_POOL_SIZE: {count: 8192, source: ibv_param.h}
  MV2_UD_NUM_ZCOPY_RNDV_QPS: {count: 64, source: ibv_param.c}
  ud_buffer_set: {bytes: 8448, source: 256 B and two of 4 KiB}
  zero_copy_queue_pair: {bytes: 128 KiB, source: rdma_iba_priv.c}
  ud_endpoint: {bytes: 256, estimated: address handle and sequence state}

  # Shared memory.
  MV2_SMP_QUEUE_LENGTH: {bytes: 64 KiB, source: "ch3_smp_progress.c; 256 KiB on EPYC 7742, 512 KiB on Xeon 8280"}
  MV2_SMP_NUM_SEND_BUFFER: {count: 128, source: 32 on EPYC 7742 and Xeon 8280}
  MV2_SMP_SEND_BUF_SIZE: {bytes: 8 KiB, source: 16 KiB on EPYC 7742}
  collective_blocks: {count: 32, source: the most that are mapped}
  collective_block_per_rank: {bytes: 64 KiB, estimated: one block for each communicator in use}

  error_low: {factor: 0.5, estimated: suggested band of 50%}
  error_high: {factor: 1.5, estimated: suggested band of 50%}
knobs:
  - set: {MV2_SMP_QUEUE_LENGTH: 64K}
    price: lower throughput within a node
  - set: {MV2_USE_UD_HYBRID: 0}
    price: 42 KiB and a queue pair for every peer
  - set: {MV2_USE_UD_HYBRID: 1}
    price: slower messages to all but the busiest peers
  - set: {MV2_USE_SRQ: 1}
    price: stalls under bursts
