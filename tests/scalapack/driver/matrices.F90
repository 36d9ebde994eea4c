! Distributed matrices that every rank also knows whole, so that it can check them by itself.
#include "precision.inc"
module matrices
    use iso_c_binding
    implicit none
    integer, parameter :: wp = KIND_OF_REAL
    SCALAR, parameter :: padding = -777
    integer :: context, grid(2), me(2)
    integer :: checks = 0, failures = 0
    character(100) :: situation

    ! For rows and columns. A first block that is not 0 makes a descriptor of 11 entries.
    type layout
        integer :: block(2), source(2) = 0, offset(2) = 0, first(2) = 0
    end type

    type matrix
        integer :: desc(11), i, j, rows, cols
        integer, allocatable :: my_rows(:), my_cols(:)
        SCALAR, allocatable :: whole(:, :), local(:, :)
    end type

    interface
        type(c_funptr) function dlsym(library, name) bind(c)
            import
            type(c_ptr), value :: library
            character(kind=c_char) :: name(*)
        end function
        subroutine action() bind(c)
        end subroutine
    end interface
contains
    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        checks = checks + 1
        if (holds) return
        failures = failures + 1
        print '(5a, 2i2)', 'FAILED: ', what, ', ', trim(situation), ', at', me
    end subroutine

    subroutine expect_close(got, wanted, what)
        SCALAR, intent(in) :: got(:, :), wanted(:, :)
        character(*), intent(in) :: what
        real(wp) :: bound
        bound = 30 * sqrt(real(maxval(shape(got)), wp)) * epsilon(bound) * maxval(abs(wanted))
        call expect(all(abs(got - wanted) <= bound), what)
    end subroutine

    ! While `is_on`, the shim passes all calls to the real library, and does not count them.
    subroutine use_real_library(is_on)
        logical, intent(in) :: is_on
        procedure(action), pointer :: switch
        type(c_funptr) :: address
        address = dlsym(c_null_ptr, &
                        'sluice_shim_'//trim(merge('begin', 'end  ', is_on))//'_passing'//c_null_char)
        if (.not. c_associated(address)) return
        call c_f_procpointer(address, switch)
        call switch()
    end subroutine

    function random(rows, cols) result(x)
        integer, intent(in) :: rows, cols
        SCALAR, allocatable :: x(:, :)
        real(wp), allocatable :: parts(:, :, :)
        allocate (parts(rows, cols, 2))
        call random_number(parts)
        x = parts(:, :, 1) - 0.5_wp
#ifdef IS_COMPLEX
        x = x + cmplx(0, parts(:, :, 2) - 0.5_wp, wp)
#endif
    end function

    ! Hermitian, and well conditioned, as are its triangles even with a unit diagonal.
    function definite(n) result(x)
        integer, intent(in) :: n
        SCALAR, allocatable :: x(:, :)
        integer :: i
        x = random(n, n) / (2 * sqrt(real(n, wp)))
        x = x + op('C', x)
        do i = 1, n
            x(i, i) = x(i, i) + 2
        end do
    end function

    ! Routines for Hermitian matrices must ignore that.
    function with_imaginary_diagonal(x) result(y)
        SCALAR, intent(in) :: x(:, :)
        SCALAR, allocatable :: y(:, :)
        integer :: i
        y = x
        forall (i=1:size(x, 1)) y(i, i) = x(i, i) + (0, 99)
    end function

    function op(letter, x) result(y)
        character, intent(in) :: letter
        SCALAR, intent(in) :: x(:, :)
        SCALAR, allocatable :: y(:, :)
        y = x
        if (letter /= 'N') y = transpose(x)
        if (letter == 'C') y = CONJUGATE(y)
    end function

    function triangle(uplo, rows, cols) result(mask)
        character, intent(in) :: uplo
        integer, intent(in) :: rows, cols
        logical :: mask(rows, cols)
        integer :: i, j
        forall (i=1:rows, j=1:cols) mask(i, j) = merge(i >= j, i <= j, uplo == 'L')
    end function

    function owned(l, axis, length) result(indices)
        type(layout), intent(in) :: l
        integer, intent(in) :: axis, length
        integer, allocatable :: indices(:)
        integer :: i, owner, left
        logical :: is_mine(length)
        owner = l%source(axis)
        left = merge(l%first(axis), l%block(axis), l%first(axis) > 0)
        do i = 1, length
            is_mine(i) = l%source(axis) < 0 .or. mod(owner, grid(axis)) == me(axis)
            left = left - 1
            if (left == 0) owner = owner + 1
            if (left == 0) left = l%block(axis)
        end do
        indices = pack([(i, i=1, length)], is_mine)
    end function

    ! A larger matrix with `values` at the layout's offset, in a padded array.
    function scatter(values, l) result(x)
        SCALAR, intent(in) :: values(:, :)
        type(layout), intent(in) :: l
        type(matrix) :: x
        integer :: extent(2), source(2), ld
        extent = shape(values) + l%offset + [2, 1]
        x%i = l%offset(1) + 1
        x%j = l%offset(2) + 1
        x%rows = size(values, 1)
        x%cols = size(values, 2)
        x%whole = random(extent(1), extent(2))
        x%whole(x%i:x%i + x%rows - 1, x%j:x%j + x%cols - 1) = values
        x%my_rows = owned(l, 1, extent(1))
        x%my_cols = owned(l, 2, extent(2))
        ld = size(x%my_rows) + 1 + me(2)
        allocate (x%local(ld, size(x%my_cols) + 1), source=padding)
        x%local(:size(x%my_rows), :size(x%my_cols)) = x%whole(x%my_rows, x%my_cols)
        source = merge(-1, mod(l%source, grid), l%source < 0)
        x%desc = [1, context, extent, l%block, source, ld, 0, 0]
        if (l%first(1) > 0) x%desc = [2, context, extent, l%first, l%block, source, ld]
    end function

    ! The operand's present value. Nothing around it may have changed, nor outside a triangle `uplo`.
    function gather(x, uplo) result(values)
        type(matrix), intent(in) :: x
        character, intent(in), optional :: uplo
        SCALAR, allocatable :: values(:, :), now(:, :)
        logical, allocatable :: may_change(:, :)
        allocate (now, mold=x%whole)
        allocate (may_change(size(now, 1), size(now, 2)), source=.false.)
        now = 0
        now(x%my_rows, x%my_cols) = x%local(:size(x%my_rows), :size(x%my_cols))
        call BLACS(gsum2d) (context, 'All', ' ', size(now, 1), size(now, 2), now, size(now, 1), -1, -1)
        associate (operand => may_change(x%i:x%i + x%rows - 1, x%j:x%j + x%cols - 1))
            operand = .true.
            if (present(uplo)) operand = triangle(uplo, x%rows, x%cols)
        end associate
        call expect(all(may_change .or. now == x%whole), 'the elements around the operand')
        call expect(all(x%local(size(x%my_rows) + 1:, :) == padding) .and. &
                    all(x%local(:, size(x%my_cols) + 1) == padding), 'the padding')
        values = now(x%i:x%i + x%rows - 1, x%j:x%j + x%cols - 1)
    end function

    subroutine expect_unchanged(x)
        type(matrix), intent(in) :: x
        call expect(all(x%local(:size(x%my_rows), :size(x%my_cols)) == &
                        x%whole(x%my_rows, x%my_cols)), 'an input')
    end subroutine
end module
