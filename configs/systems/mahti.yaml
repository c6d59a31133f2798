# Retiring in 2026. Usable memory is not stated.
# The adapter type is inferred from the link, and GB in the source is read as GiB.
format: 1
extends: openmpi-ucx
description: Mahti (CSC), EPYC 7H12
source: CSCfi/csc-user-guide dff081f23, systems-mahti.md and batch-job-partitions.md
node:
  cores: 128
  memory: 256 GiB
  count: 1404
  largest_job: 200  # 700 by grant.
adapter:
  link: HDR200
