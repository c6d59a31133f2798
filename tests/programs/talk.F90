! A ring with two pending requests, one duplicate and one allreduce, through either Fortran binding.
program talk
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_Comm) :: copy
  type(MPI_Request) :: requests(2)
#else
  use mpi
  implicit none
  integer :: copy, requests(2)
#endif
  integer :: rank, ranks, error, round
  double precision :: mine(3), theirs(3)

  mine = 1
  call MPI_Init(error)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  call MPI_Comm_rank(copy, rank, error)
  call MPI_Comm_size(copy, ranks, error)
  do round = 1, 5
    call MPI_Irecv(theirs, 3, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 0, copy, requests(1), error)
    call MPI_Isend(mine, 3, MPI_DOUBLE_PRECISION, mod(rank + 1, ranks), 0, copy, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end do
  call MPI_Allreduce(mine, theirs, 3, MPI_DOUBLE_PRECISION, MPI_SUM, copy, error)
  call MPI_Finalize(error)
end program
