# Neither the MPI library nor usable memory is stated; Open MPI is assumed.
# The adapter type is inferred from the link, and GB in the source is read as GiB.
format: 1
extends: openmpi-ucx
description: Niagara (SciNet, 2018), Skylake
source: docs.alliancecan.ca, page Niagara, revision 47731
node:
  cores: 40
  memory: 188 GiB
  count: 1500
adapter:
  link: EDR
