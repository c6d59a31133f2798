! Rank r holds 10 (r + 1) MiB. BINDING is the module to use; without it, mpif.h is included.
program ranks
#ifdef BINDING
  use BINDING
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: rank, error
  character, allocatable, volatile :: block(:)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call hold_by_rank()
  call MPI_Finalize(error)
contains
  subroutine hold_by_rank()
    allocate(block(10 * 1024 * 1024 * (rank + 1)))
  end subroutine
end program
