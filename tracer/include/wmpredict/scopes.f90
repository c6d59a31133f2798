! Labels a Fortran program's memory for wmpredict. Compile this file with the program; there is no library
! to link, except -ldl before glibc 2.34. scopes.h describes the calls.
!
!   use wmpredict_scopes
!   call wm_scope_begin("solver")
!   allocate(field(n))
!   call wm_scope_end("solver")
module wmpredict_scopes
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: wm_scope_begin, wm_scope_end, wm_type_begin, wm_type_end
  public :: wm_pool_alloc, wm_pool_free, wm_pool_clear, wm_phase, wm_parameter

  enum, bind(c)
    enumerator :: scope_begin = 1, scope_end, type_begin, type_end
    enumerator :: pool_alloc, pool_free, pool_clear, phase, set_parameter
  end enum

  interface wm_parameter
    module procedure parameter_int32, parameter_int64, parameter_float, parameter_double
  end interface

  abstract interface
    subroutine tracer_entry(request, name, length, block, bytes, number) bind(c)
      import
      integer(c_int), value :: request
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length, bytes
      type(c_ptr), value :: block
      real(c_double), value :: number
    end subroutine
  end interface

  interface
    type(c_funptr) function dlsym(handle, name) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function
    type(c_ptr) function dlerror() bind(c)
      import
    end function
  end interface

  ! One word, so that threads which race to look it up all store the same.
  integer(c_intptr_t), parameter :: not_looked_up = 1
  integer(c_intptr_t), save :: tracer = not_looked_up

contains

  recursive subroutine wm_scope_begin(name)
    character(*), intent(in) :: name
    if (tracer /= 0) call tell(scope_begin, name)
  end subroutine

  recursive subroutine wm_scope_end(name)
    character(*), intent(in), optional :: name
    if (tracer /= 0) call tell(scope_end, name)
  end subroutine

  recursive subroutine wm_type_begin(name)
    character(*), intent(in) :: name
    if (tracer /= 0) call tell(type_begin, name)
  end subroutine

  recursive subroutine wm_type_end(name)
    character(*), intent(in), optional :: name
    if (tracer /= 0) call tell(type_end, name)
  end subroutine

  recursive subroutine wm_pool_alloc(block, bytes, type_name)
    type(c_ptr), intent(in) :: block
    integer(c_size_t), intent(in) :: bytes
    character(*), intent(in), optional :: type_name
    if (tracer /= 0) call tell(pool_alloc, type_name, block, bytes)
  end subroutine

  recursive subroutine wm_pool_free(block)
    type(c_ptr), intent(in) :: block
    if (tracer /= 0) call tell(pool_free, block=block)
  end subroutine

  recursive subroutine wm_pool_clear(begin, bytes)
    type(c_ptr), intent(in) :: begin
    integer(c_size_t), intent(in) :: bytes
    if (tracer /= 0) call tell(pool_clear, block=begin, bytes=bytes)
  end subroutine

  recursive subroutine wm_phase(name)
    character(*), intent(in), optional :: name
    if (tracer /= 0) call tell(phase, name)
  end subroutine

  recursive subroutine parameter_double(name, number)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number
    if (tracer /= 0) call tell(set_parameter, name, number=number)
  end subroutine

  recursive subroutine parameter_float(name, number)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: number
    call parameter_double(name, real(number, c_double))
  end subroutine

  recursive subroutine parameter_int32(name, number)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: number
    call parameter_double(name, real(number, c_double))
  end subroutine

  recursive subroutine parameter_int64(name, number)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: number
    call parameter_double(name, real(number, c_double))
  end subroutine

  recursive subroutine tell(request, name, block, bytes, number)
    integer(c_int), intent(in) :: request
    character(*), intent(in), optional :: name
    type(c_ptr), intent(in), optional :: block
    integer(c_size_t), intent(in), optional :: bytes
    real(c_double), intent(in), optional :: number
    procedure(tracer_entry), pointer :: annotate
    type(c_ptr) :: address
    integer(c_size_t) :: extent
    real(c_double) :: amount

    if (tracer == not_looked_up) then
      tracer = transfer(dlsym(c_null_ptr, "wmpredict_annotate_v1" // c_null_char), tracer)
      if (tracer == 0) address = dlerror()
    end if
    if (tracer == 0) return

    address = c_null_ptr
    extent = 0
    amount = 0
    if (present(block)) address = block
    if (present(bytes)) extent = bytes
    if (present(number)) amount = number
    call c_f_procpointer(transfer(tracer, c_null_funptr), annotate)
    if (present(name)) then
      call annotate(request, name, len_trim(name, c_size_t), address, extent, amount)
    else
      call annotate(request, c_null_char, 0_c_size_t, address, extent, amount)
    end if
  end subroutine

end module
