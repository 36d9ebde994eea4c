! Valid calls on values that a solver might refuse. ScaLAPACK has no way to, so each must return.
#include "precision.inc"
#define AT(x) x%local, x%i, x%j, x%desc
module extremes
    use ieee_arithmetic
    use factorizations
    implicit none
    type(layout), parameter :: plain = layout([4, 4])
    SCALAR, parameter :: one = 1
    ! Their squares underflow and overflow.
    real(wp), parameter :: small = sqrt(tiny(1.0_wp)) / 1000, large = sqrt(huge(1.0_wp)) * 1000
contains
    subroutine check_extremes(n)
        integer, intent(in) :: n
        call check_not_finite(n, ieee_value(1.0_wp, ieee_quiet_nan))
        call check_not_finite(n, ieee_value(1.0_wp, ieee_positive_inf))
        call check_singular_triangle(n)
        call check_getrf(0 * random(n, n), plain, 1)
        call check_scaled_system(n, small)
        call check_scaled_system(n, large)
        call check_degenerate_qr(random(n + 3, n))
        call check_degenerate_qr(random(20 * n, n / 4 + 2))
    end subroutine

    logical function is_spoilt(x)
        type(matrix), intent(in) :: x
        is_spoilt = .not. all(ieee_is_finite(abs(gather(x))))
    end function

    subroutine check_not_finite(n, value)
        integer, intent(in) :: n
        real(wp), intent(in) :: value
        type(matrix) :: a, b
        SCALAR, allocatable :: x(:, :), work(:)
        SCALAR :: tau(n + 1)
        integer, allocatable :: pivots(:)
        integer :: info, bad, rows
        bad = n / 2
        x = definite(n)
        x(bad, 1) = value
        a = scatter(x, plain)
        call P(potrf) ('L', n, AT(a), info)
        call expect(info == bad, 'info of potrf that is not finite')

        x(:, bad) = value
        a = scatter(x, plain)
        b = scatter(random(n, 2), plain)
        pivots = fresh_pivots(a)
        call P(gesv) (n, 2, AT(a), pivots, AT(b), info)
        call expect(is_spoilt(a) .and. info >= 0, 'gesv that is not finite')
        call P(getrs) ('T', n, 2, AT(a), pivots, AT(b), info)
        call expect(is_spoilt(b) .and. info == 0, 'getrs that is not finite')

        allocate (work(100 * (n + 1)))
        do rows = n, 20 * n, 19 * n
            x = random(rows, n / 4 + 2)
            x(bad, 2) = value
            a = scatter(x, plain)
            call P(geqrf) (a%rows, a%cols, AT(a), tau, work, size(work), info)
            call expect(is_spoilt(a) .and. info == 0, 'geqrf that is not finite')
        end do
    end subroutine

    subroutine check_singular_triangle(n)
        integer, intent(in) :: n
        type(matrix) :: a, b
        SCALAR, allocatable :: x(:, :)
        x = definite(n)
        x(n / 2, n / 2) = 0
        a = scatter(x, plain)
        b = scatter(random(n, 3), plain)
        call P(trsm) ('L', 'L', 'N', 'N', n, 3, one, AT(a), AT(b))
        call expect(is_spoilt(b), 'trsm with a zero on the diagonal')
    end subroutine

    subroutine check_scaled_system(n, factor)
        integer, intent(in) :: n
        real(wp), intent(in) :: factor
        type(matrix) :: a, b
        SCALAR :: full(n, n), x(n, 2)
        integer, allocatable :: pivots(:)
        integer :: info
        full = factor * shuffled(n, n)
        x = random(n, 2)
        a = scatter(full, plain)
        b = scatter(matmul(full, x), plain)
        pivots = fresh_pivots(a)
        call P(gesv) (n, 2, AT(a), pivots, AT(b), info)
        call expect(info == 0, 'info of a scaled system')
        call expect_close(gather(b), x, 'a scaled system')
    end subroutine

    subroutine check_degenerate_qr(x)
        SCALAR, intent(in) :: x(:, :)
        SCALAR, allocatable :: dependent(:, :)
        dependent = x
        dependent(:, 1) = 0
        dependent(:, size(x, 2)) = x(:, 2)
        call check_qr(dependent, plain)
        call check_qr(0 * x, plain)
        call check_qr(x * small, plain)
        call check_qr(x * large, plain)
    end subroutine
end module
