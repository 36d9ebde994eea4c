! driver valid ORDER LAYOUTS [threads]: calls that the shim can take, in so many layouts a grid.
! driver extreme: calls that it takes, on values that are not finite, degenerate or badly scaled.
! driver refused: calls that it must forward.
! Each runs on several grids, whose context numbers are reused, and on all but one rank, backwards.
program driver
    use refusals, only: check_invalid_arguments, check_outsider, check_unusual_products, &
                        check_workspace_query
    use extremes, only: check_extremes
    use factorizations
    use products
    use mpi, only: MPI_Init_thread, MPI_Finalize, MPI_THREAD_MULTIPLE
    implicit none
    character(16) :: mode, word
    integer :: order = 0, layouts = 0, turn = 0, rank, ranks, rows, error, i

    call get_command_argument(1, mode)
    if (mode == 'valid') then
        call get_command_argument(2, word)
        read (word, *) order
        call get_command_argument(3, word)
        read (word, *) layouts
    end if
    if (command_argument_count() > 3) call MPI_Init_thread(MPI_THREAD_MULTIPLE, i, error)
    call blacs_pinfo(rank, ranks)

    do rows = 1, ranks
        if (mod(ranks, rows) == 0) call on_grid(rows, ranks / rows, [(i, i=0, ranks - 1)])
    end do
    if (ranks > 1) call on_grid(1, ranks - 1, [(i, i=ranks - 1, 1, -1)])
    if (mode == 'valid') call end_grids_in_any_order()

    print '(a, i0, a, i0)', 'checks ', checks, ' failures ', failures
    call MPI_Finalize(error)
    if (failures > 0) stop 1
contains
    subroutine enter(rows, cols, members)
        integer, intent(in) :: rows, cols, members(:)
        integer :: length
        call random_seed(size=length)
        call random_seed(put=[(turn + i, i=1, length)])
        call blacs_get(-1, 0, context)
        call blacs_gridmap(context, members, rows, rows, cols)
        if (context >= 0) call blacs_gridinfo(context, grid(1), grid(2), me(1), me(2))
        write (situation, '(a, 2i2)') 'grid', rows, cols
    end subroutine

    subroutine on_grid(rows, cols, members)
        integer, intent(in) :: rows, cols, members(:)
        integer :: step
        call enter(rows, cols, members)
        do step = 1, layouts
            turn = turn + 1
            write (situation, '(a, 2i2, a, i0)') 'grid', rows, cols, ', turn ', turn
            if (context >= 0) call check_valid_calls()
        end do
        if (mode == 'extreme' .and. context >= 0) call check_extremes(30)
        if (mode == 'refused' .and. context < 0) call check_outsider()
        if (mode == 'refused' .and. context >= 0) then
            call check_invalid_arguments()
            call check_unusual_products()
            call check_workspace_query()
        end if
        if (context >= 0) call blacs_gridexit(context)
    end subroutine

    ! Each choice comes round in its own time, so that a long run meets their combinations.
    character function letter(choices, stride)
        character(*), intent(in) :: choices
        integer, intent(in) :: stride
        letter = choices(mod(turn / stride, len(choices)) + 1:)
    end function

    ! Cholesky and LU want square blocks, and offsets of whole blocks. The largest leaves ranks idle.
    type(layout) function aligned()
        integer :: blocks(5), block
        blocks = [order + 9, 1, 7, 8, order / 3 + 1]
        block = blocks(mod(turn, 5) + 1)
        aligned = layout([block, block], [turn / 2, turn], &
                         merge(0, block, block > order) * [mod(turn, 3), mod(turn, 2)])
    end function

    type(layout) function ragged(variant, has_first_block)
        integer, intent(in) :: variant
        logical, intent(in) :: has_first_block
        integer :: blocks(5), t
        t = turn + variant
        blocks = [3, order + 9, 1, 16, 5]
        ragged = layout(blocks([mod(t, 5), mod(t / 2, 5)] + 1), [t, t / 2], [mod(t, 7), mod(t, 4)])
        if (has_first_block .and. mod(t, 2) == 0) ragged%first = [2 + mod(t, 9), 11]
    end function

    subroutine check_valid_calls()
        type(layout) :: a, b, c
        integer :: n, less
        n = order + mod(turn, 3)
        less = 2 * n / 3 + 1
        a = ragged(0, .true.)
        b = ragged(3, .true.)
        c = ragged(7, .true.)
        call check_gemm(letter('NTC', 1), letter('NCT', 2), n, less, n + 5, a, b, c)
        call check_gemm_in_one_array(n, b)
        call check_rank_k(letter('LU', 1), letter('NT', 2) == 'T', n, less, a, c)
        call check_rank_k(letter('UL', 1), letter('TN', 2) == 'T', 3, n, c, a)
        call check_trsm('L', letter('LU', 1), letter('NTC', 1), letter('NU', 2), n, less, a, b)
        call check_trsm('R', letter('LU', 3), letter('TCN', 1), letter('UN', 1), n, less, c, a)
        call check_cholesky(letter('LU', 1), n, merge(1, n / 4 + 1, turn == 2), aligned())
        call check_lu(letter('NTC', 1), n, n / 5 + 1, aligned())
        call check_getrf(shuffled(n, less), aligned(), 0)
        call check_getrf(shuffled(less, n), aligned(), 0)
        call check_qr(random(n, merge(less, n + 7, letter('TW', 1) == 'T')), ragged(1, .false.))
        call check_qr(random(4 * n, n / 8 + 1), ragged(2, .false.))
    end subroutine

    ! Three grids at once. Ranks end two of them in different orders, and MPI_Finalize the last.
    subroutine end_grids_in_any_order()
        integer :: contexts(3), g, r
        do g = 1, 3
            call enter(1, ranks, [(mod(r + g, ranks), r=0, ranks - 1)])
            call check_getrf(shuffled(9, 9), layout([2, 2]), 0)
            contexts(g) = context
        end do
        call blacs_gridexit(contexts(1 + mod(rank, 2)))
        call blacs_gridexit(contexts(2 - mod(rank, 2)))
    end subroutine
end program
