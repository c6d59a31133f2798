program labelled
  use, intrinsic :: iso_c_binding
  use wmpredict_scopes
  implicit none
  integer, parameter :: mib = 1024 * 1024
  integer(c_int8_t), allocatable, target :: field(:), halo(:)
  character(len=20) :: padded = "halo"

  call wm_parameter("cells", 4096)
  call wm_parameter("edge", 2.5d0)
  call wm_phase("set-up")
  call wm_scope_begin("solver")
  allocate(field(4 * mib), source=1_c_int8_t)
  call wm_scope_begin(padded)
  call wm_type_begin("Face")
  allocate(halo(2 * mib), source=1_c_int8_t)
  call wm_type_end()
  call wm_pool_alloc(c_loc(field), int(mib, c_size_t), "Node")
  call wm_pool_free(c_loc(field))
  call wm_pool_alloc(c_loc(halo), 512_c_size_t)
  call wm_pool_clear(c_loc(halo), 1_c_size_t)
  call wm_scope_end("halo")
  call wm_scope_end()
  print '(i0)', field(mib) + halo(mib)
end program
