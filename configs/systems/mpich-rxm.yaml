format: 1
extends: openmpi-ucx
description: Generic InfiniBand cluster
mpi:
  library: mpich
  transport: rxm
