! Calls that must reach the real routine on all ranks, and get its answer.
#include "precision.inc"
#define AT(x) x%local, x%i, x%j, x%desc
module refusals
    use factorizations
    use products
    implicit none
    integer, parameter :: n = 20
    type(layout), parameter :: plain = layout([4, 4])
contains
    subroutine check_invalid_arguments()
        type(matrix) :: a, b
        integer :: pivots(2 * n), info
        logical :: is_last
        SCALAR :: tau(2 * n), work(n * n)
        is_last = all(me == grid - 1)
        a = scatter(definite(n), plain)
        b = scatter(random(n, 2), layout([5, 5]))
        call P(potrf) ('X', n, AT(a), info)
        call expect(info == -1, 'a bad letter')
        call P(potrf) ('L', n - 1, a%local, 2, 2, a%desc, info)
        call expect(info == -4, 'an offset inside a block')
        call P(gesv) (n, 2, AT(a), pivots, AT(b), info)
        call expect(info == -1106, 'right-hand sides in other blocks')
        call P(getrf) (n + 3, n, AT(a), pivots, info)
        call expect(info == -1, 'more rows than the matrix has')
        call P(geqrf) (n, n, AT(a), tau, work, merge(1, size(work), is_last), info)
        call expect(info == -9, 'too little workspace on one rank')
        if (product(grid) > 1) then
            call P(getrf) (n, merge(n - 1, n, is_last), AT(a), pivots, info)
            call expect(info == -2, 'another order on one rank')
        end if
        if (is_last) a%desc(9) = 1
        call P(getrf) (n, n, AT(a), pivots, info)
        call expect(info == -609, 'a short leading dimension on one rank')
        call expect_unchanged(a)
    end subroutine

    subroutine check_outsider()
        SCALAR :: nothing(1)
        integer :: info
        call P(potrf) ('L', n, nothing, 1, 1, [1, -1, n, n, 4, 4, 0, 0, n], info)
        call expect(info == -602, 'a rank outside the grid')
    end subroutine

    subroutine check_unusual_products()
        type(matrix) :: a, c
        SCALAR, allocatable :: x(:, :), wanted(:, :)
        call check_gemm('N', 'N', n, n, n, layout([4, 4], [-1, 0]), plain, plain)

        x = random(n, n)
        a = scatter(x, plain)
        c = scatter(x, plain)
        call P(gemm) ('N', 'N', n, n, n, zero, AT(a), AT(a), beta, AT(c))
        call P(gemm) ('N', 'N', n, n, 0, alpha, AT(a), AT(a), beta, AT(c))
        call expect_close(gather(c), beta * beta * x, 'gemm with no terms')

        ! A begins in C's last column, of which the triangle has only one element.
        x = random(n, n + 1)
        c = scatter(x, plain)
        call P(syrk) ('L', 'N', n / 2, 2, alpha, c%local, 1, n / 2, c%desc, one, c%local, 1, 1, c%desc)
        wanted = gather(c)
        call expect_close(wanted(:n / 2, 1:1), x(:n / 2, 1:1) + alpha * &
                          matmul(x(:n / 2, n / 2:n / 2 + 1), op('T', x(1:1, n / 2:n / 2 + 1))), &
                          'syrk whose operands overlap')
    end subroutine

    ! In single precision, 2^24 + 1 is rounded down.
    subroutine check_workspace_query()
        SCALAR :: nothing(1), work(1)
        integer :: rows, info
        rows = (2**24 - 1) * grid(1)
        call P(geqrf) (rows, grid(2), nothing, 1, 1, [1, context, rows, grid(2), 1, 1, 0, 0, rows], &
                       nothing, work, -1, info)
        call expect(info == 0 .and. int(work(1)) >= 2**24 + 1, 'a large workspace query')
    end subroutine
end module
