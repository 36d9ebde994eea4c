! The routines of PBLAS against matmul.
#include "precision.inc"
#define AT(x) x%local, x%i, x%j, x%desc
module products
    use ieee_arithmetic
    use matrices
    implicit none
#ifdef IS_COMPLEX
    SCALAR, parameter :: alpha = (1.5, -0.25), beta = (-0.5, 0.75)
#else
    SCALAR, parameter :: alpha = 1.5, beta = -0.5
#endif
    SCALAR, parameter :: zero = 0, one = 1
contains
    subroutine check_gemm(transa, transb, m, n, k, la, lb, lc)
        character, intent(in) :: transa, transb
        integer, intent(in) :: m, n, k
        type(layout), intent(in) :: la, lb, lc
        type(matrix) :: a, b, c
        SCALAR, allocatable :: left(:, :), right(:, :), old(:, :), terms(:, :)
        left = random(m, k)
        right = random(k, n)
        old = random(m, n)
        terms = alpha * matmul(left, right)
        a = scatter(op(transa, left), la)
        b = scatter(op(transb, right), lb)
        c = scatter(old, lc)
        call P(gemm) (transa, transb, m, n, k, alpha, AT(a), AT(b), beta, AT(c))
        call expect_close(gather(c), terms + beta * old, 'gemm '//transa//transb)

        old = ieee_value(1.0_wp, ieee_quiet_nan)
        c = scatter(old, lc)
        call P(gemm) (transa, transb, m, n, k, alpha, AT(a), AT(b), zero, AT(c))
        call expect_close(gather(c), terms, 'gemm over NaN')
        call expect_unchanged(a)
        call expect_unchanged(b)
    end subroutine

    ! The update of a blocked factorization: all three operands are in one array.
    subroutine check_gemm_in_one_array(n, l)
        integer, intent(in) :: n
        type(layout), intent(in) :: l
        type(matrix) :: a
        SCALAR, allocatable :: x(:, :)
        integer :: k
        k = n / 3
        x = random(n, n)
        a = scatter(x, l)
        call P(gemm) ('n', 'n', n - k, n - k, k, -one, a%local, a%i + k, a%j, a%desc, &
                      a%local, a%i, a%j + k, a%desc, one, a%local, a%i + k, a%j + k, a%desc)
        x(k + 1:, k + 1:) = x(k + 1:, k + 1:) - matmul(x(k + 1:, :k), x(:k, k + 1:))
        call expect_close(gather(a), x, 'gemm in one array')
    end subroutine

    subroutine check_rank_k(uplo, transposes, n, k, la, lc)
        character, intent(in) :: uplo
        logical, intent(in) :: transposes
        integer, intent(in) :: n, k
        type(layout), intent(in) :: la, lc
        type(matrix) :: a, c
        SCALAR, allocatable :: x(:, :), old(:, :), wanted(:, :)
        character :: trans
        x = random(n, k)
        old = definite(n)
        trans = merge('T', 'N', transposes)
        a = scatter(op(trans, x), la)
        c = scatter(old, lc)
        call P(syrk) (uplo, trans, n, k, alpha, AT(a), beta, AT(c))
        wanted = alpha * matmul(x, op('T', x)) + beta * old
        call expect_close(gather(c, uplo), merge(wanted, old, triangle(uplo, n, n)), 'syrk')
#ifdef IS_COMPLEX
        trans = merge('C', 'N', transposes)
        a = scatter(op(trans, x), la)
        c = scatter(with_imaginary_diagonal(old), lc)
        call P(herk) (uplo, trans, n, k, real(alpha), AT(a), real(beta), AT(c))
        wanted = real(alpha) * matmul(x, op('C', x)) + real(beta) * old
        call expect_close(gather(c, uplo), merge(wanted, old, triangle(uplo, n, n)), 'herk')
#endif
        call expect_unchanged(a)
    end subroutine

    subroutine check_trsm(side, uplo, trans, diag, n, count, la, lb)
        character, intent(in) :: side, uplo, trans, diag
        integer, intent(in) :: n, count
        type(layout), intent(in) :: la, lb
        type(matrix) :: a, b
        SCALAR, allocatable :: t(:, :), x(:, :)
        SCALAR :: nan
        integer :: i
        nan = ieee_value(1.0_wp, ieee_quiet_nan)
        t = merge(definite(n), zero, triangle(uplo, n, n))
        a = scatter(merge(t, nan, triangle(uplo, n, n)), la)
        forall (i=1:n, diag == 'U') t(i, i) = 1
        if (side == 'L') then
            x = random(n, count)
            b = scatter(matmul(op(trans, t), x), lb)
        else
            x = random(count, n)
            b = scatter(matmul(x, op(trans, t)), lb)
        end if
        call P(trsm) (side, uplo, trans, diag, b%rows, b%cols, alpha, AT(a), AT(b))
        call expect_close(gather(b), alpha * x, 'trsm '//side//uplo//trans//diag)
    end subroutine
end module
