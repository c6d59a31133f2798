# Intel MPI is the site's default. Usable memory is not stated.
# The adapter type is inferred from the link, and GB in the source is read as GiB.
format: 1
extends: intel-mpi-ucx
description: Frontera (TACC), Xeon 8280
source: TACC/TACC-Docs 1d94ecf, docs/hpc/frontera.md
node:
  cores: 56
  memory: 192 GiB
  count: 8368
  largest_job: 2048
adapter:
  link: HDR100
