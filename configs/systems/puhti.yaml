# Retiring in 2026.
# The adapter type is inferred from the link, and GB in the source is read as GiB.
format: 1
extends: openmpi-ucx
description: Puhti (CSC), Xeon 6230
source: CSCfi/csc-user-guide dff081f23, systems-puhti.md
node:
  cores: 40
  memory: 192 GiB
  usable_memory: 185 GiB
  count: 532  # Of 682, those with this much memory.
  largest_job: 26
adapter:
  link: HDR100
