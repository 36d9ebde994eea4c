! Cholesky, LU and QR. Our factors go to the real library's solvers, and its factors to ours.
#include "precision.inc"
#define AT(x) x%local, x%i, x%j, x%desc
module factorizations
    use matrices
    implicit none
    integer, parameter :: no_pivot = -5
contains
    ! The right-hand sides must lie with A's rows, but their columns are free.
    type(layout) function beside(l)
        type(layout), intent(in) :: l
        beside = layout([l%block(1), 3], [l%source(1), 1], [l%offset(1) + l%block(1) * grid(1), 2])
    end function

    subroutine check_cholesky(uplo, n, count, l)
        character, intent(in) :: uplo
        integer, intent(in) :: n, count
        type(layout), intent(in) :: l
        type(matrix) :: a, b
        SCALAR, allocatable :: full(:, :), half(:, :), x(:, :), rhs(:, :), ours(:, :)
        integer :: info(4), bad
        full = definite(n)
        half = merge(with_imaginary_diagonal(full), random(n, n), triangle(uplo, n, n))
        x = random(n, count)
        rhs = matmul(full, x)
        info = 1

        a = scatter(half, l)
        b = scatter(rhs, beside(l))
        call P(potrf) (uplo, n, AT(a), info(1))
        ours = gather(a, uplo)
        a = scatter(ours, l)
        call use_real_library(.true.)
        call P(potrs) (uplo, n, count, AT(a), AT(b), info(2))
        a = scatter(half, l)
        call P(potrf) (uplo, n, AT(a), info(3))
        call use_real_library(.false.)
        call expect_close(gather(b), x, 'our potrf in their potrs')
        call expect_close(ours, gather(a, uplo), 'our potrf beside theirs')
        b = scatter(rhs, beside(l))
        call P(potrs) (uplo, n, count, AT(a), AT(b), info(4))
        call expect_close(gather(b), x, 'their potrf in our potrs')
        call expect(all(info == 0), 'info of potrf and potrs')

        a = scatter(half, l)
        b = scatter(rhs, beside(l))
        call P(posv) (uplo, n, count, AT(a), AT(b), info(1))
        call expect_close(gather(b), x, 'posv')
        call expect_close(gather(a, uplo), ours, 'the factor of posv')

        bad = 2 * n / 3 + 1
        half(bad, bad) = -1
        a = scatter(half, l)
        call P(potrf) (uplo, n, AT(a), info(2))
        ours = gather(a, uplo)
        a = scatter(half, l)
        b = scatter(rhs, beside(l))
        call P(posv) (uplo, n, count, AT(a), AT(b), info(3))
        call expect(all(info(:3) == [0, bad, bad]), 'info of an indefinite matrix')
        call expect_unchanged(b)
    end subroutine

    ! Well conditioned, and with its large elements off the diagonal, so that it needs pivots.
    function shuffled(m, n) result(x)
        integer, intent(in) :: m, n
        SCALAR, allocatable :: x(:, :)
        real :: place
        integer :: i, other
        x = random(m, n) / sqrt(real(max(m, n), wp))
        do i = 1, min(m, n)
            call random_number(place)
            other = 1 + int(place * (i - 0.5))
            x(i, i) = 2
            if (other < i) x([i, other], :) = x([other, i], :)
        end do
    end function

    function fresh_pivots(a) result(pivots)
        type(matrix), intent(in) :: a
        integer, allocatable :: pivots(:)
        allocate (pivots(size(a%my_rows) + a%desc(5)), source=no_pivot)
    end function

    ! The pivots are beyond doubt, so the factors are the real library's, even if `x` is singular.
    subroutine check_getrf(x, l, wanted_info)
        SCALAR, intent(in) :: x(:, :)
        type(layout), intent(in) :: l
        integer, intent(in) :: wanted_info
        type(matrix) :: ours, theirs
        integer, allocatable :: our_pivots(:), their_pivots(:)
        integer :: info(2)
        ours = scatter(x, l)
        theirs = ours
        our_pivots = fresh_pivots(ours)
        their_pivots = our_pivots
        call P(getrf) (ours%rows, ours%cols, AT(ours), our_pivots, info(1))
        call use_real_library(.true.)
        call P(getrf) (ours%rows, ours%cols, AT(theirs), their_pivots, info(2))
        call use_real_library(.false.)
        call expect(info(1) == wanted_info, 'info of getrf') ! MKL's own misses a zero last column
        call expect_close(gather(ours), gather(theirs), 'our getrf beside theirs')
        ! The real routine uses the others as workspace.
        associate (rows => ours%my_rows - ours%i)
            call expect(all(our_pivots(:size(rows)) == their_pivots(:size(rows)) .or. rows < 0 .or. &
                            rows >= minval(shape(x))), 'the pivots')
        end associate
    end subroutine

    subroutine check_lu(trans, n, count, l)
        character, intent(in) :: trans
        integer, intent(in) :: n, count
        type(layout), intent(in) :: l
        type(matrix) :: a, b
        SCALAR, allocatable :: full(:, :), x(:, :)
        integer, allocatable :: pivots(:)
        integer :: info(2), real_step
        full = shuffled(n, n)
        x = random(n, count)
        do real_step = 1, 2
            a = scatter(full, l)
            b = scatter(matmul(op(trans, full), x), beside(l))
            pivots = fresh_pivots(a)
            if (real_step == 1) call use_real_library(.true.)
            call P(getrf) (n, n, AT(a), pivots, info(1))
            call use_real_library(real_step == 2)
            call P(getrs) (trans, n, count, AT(a), pivots, AT(b), info(2))
            if (real_step == 2) call use_real_library(.false.)
            call expect(all(info == 0), 'info of getrf and getrs')
            call expect_close(gather(b), x, 'getrf in the other getrs '//trans)
        end do

        a = scatter(full, l)
        b = scatter(matmul(full, x), beside(l))
        call P(gesv) (n, count, AT(a), pivots, AT(b), info(1))
        call expect_close(gather(b), x, 'gesv')
        b = scatter(matmul(full, x), beside(l))
        call P(getrs) ('N', n, count, AT(a), pivots, AT(b), info(2))
        call expect_close(gather(b), x, 'the factors of gesv')

        full(:, n) = 0
        call check_getrf(full, l, n)
        full(:, n / 2 + 1) = 0
        a = scatter(full, l)
        b = scatter(x, beside(l))
        call P(gesv) (n, count, AT(a), pivots, AT(b), info(2))
        call expect(all(info == [0, n / 2 + 1]), 'info of gesv')
        call expect_unchanged(b)
    end subroutine

    subroutine check_qr(x, l)
        SCALAR, intent(in) :: x(:, :)
        type(layout), intent(in) :: l
        type(matrix) :: a, r
        SCALAR, allocatable :: tau(:), work(:)
        SCALAR :: wanted(1)
        integer :: info(4), m, n
        m = size(x, 1)
        n = size(x, 2)
        a = scatter(x, l)
        allocate (tau(size(a%my_cols) + 1), source=padding)
        call P(geqrf) (m, n, AT(a), tau, wanted, -1, info(1))
        allocate (work(int(wanted(1))))
        call P(geqrf) (m, n, AT(a), tau, work, size(work), info(2))
        call expect(abs(work(1)) >= 1 .and. abs(work(1)) <= size(work), 'work(1) of geqrf')
        call expect(all(tau(:size(a%my_cols)) == padding .or. a%my_cols >= a%j .and. &
                        a%my_cols < a%j + min(m, n)) .and. tau(size(tau)) == padding, 'around tau')

        r = scatter(merge(gather(a), 0 * x, triangle('U', m, n)), l)
        call use_real_library(.true.)
        call APPLY_Q('L', 'N', m, n, min(m, n), AT(a), tau, AT(r), wanted, -1, info(3))
        deallocate (work)
        allocate (work(int(wanted(1))))
        call APPLY_Q('L', 'N', m, n, min(m, n), AT(a), tau, AT(r), work, size(work), info(4))
        call use_real_library(.false.)
        call expect(all(info == 0), 'info of geqrf')
        call expect_close(gather(r), x, 'our geqrf in their ormqr')
    end subroutine
end module
