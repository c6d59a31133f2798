format: 1
extends: openmpi-ucx
description: Generic InfiniBand cluster
mpi:
  library: mvapich2
  transport: mrail
  settings:  # What MVAPICH2 2.3.7 picks on a 128-core EPYC 7742 node (ibv_param.c).
    MV2_SMP_QUEUE_LENGTH: 256 KiB
    MV2_SMP_NUM_SEND_BUFFER: 32
    MV2_SMP_SEND_BUF_SIZE: 16 KiB
