# The site has MVAPICH2 as well. Usable memory is not stated.
# The adapter type is inferred from the link, and GB in the source is read as GiB.
format: 1
extends: intel-mpi-ucx
description: Lonestar6 (TACC), EPYC Milan
source: TACC/TACC-Docs 1d94ecf, docs/hpc/lonestar6.md
node:
  cores: 128
  memory: 256 GiB
  count: 560
  largest_job: 256
adapter:
  link: HDR200
