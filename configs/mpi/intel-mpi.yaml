# Intel MPI is closed source. These are MPICH 4.2.3's figures with one virtual interface.
# From 2019 Update 6 its mlx provider runs on UCX (Intel article 659585).
title: Intel MPI
constants:
  max_vcis: {count: 1, estimated: a small address table}
  max_nics: {count: 8, estimated: as MPICH}
  world_rank: {bytes: 8, estimated: as MPICH}
  communicator: {bytes: 12 KiB, estimated: as MPICH}
  communicator_member: {bytes: 8, estimated: as MPICH}
  group_member: {bytes: 0, estimated: as MPICH}
  MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_NUM_CELLS: {count: 64, estimated: as MPICH; Intel's own layout is not known}
  MPIR_CVAR_CH4_SHM_POSIX_IQUEUE_CELL_SIZE: {bytes: 16384, estimated: as MPICH}
  library_error_factor: {factor: 3, estimated: suggested band for a closed library}
