# The site has Intel MPI as well.
# The adapter type is inferred from the link, and GB in the source is read as GiB.
format: 1
extends: openmpi-ucx
description: Betzy (Sigma2), EPYC 7742
source: UNINETTSigma2/documentation e0347991, hpc_machines/betzy.md and betzy_job_types.md
node:
  cores: 128
  memory: 256 GiB
  usable_memory: 244 GiB
  count: 1344
  largest_job: 512
adapter:
  link: HDR100
