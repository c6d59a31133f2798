format: 1
extends: openmpi-ucx
description: Generic InfiniBand cluster
mpi:
  library: intel-mpi
  transport: ucx
