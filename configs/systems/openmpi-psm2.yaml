format: 1
extends: openmpi-ucx
description: Generic Omni-Path cluster
adapter:
  type: omni-path
  link: Omni-Path
mpi:
  transport: psm2
