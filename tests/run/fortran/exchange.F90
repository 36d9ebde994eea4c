! Two ranks exchange rows of matrices, through the binding that HEADER, MODULE or F08 names. The
! program calls nothing of Sluice. It prints what the shim's report must then say.
! Every buffer is passed as an integer scalar, since mpif.h allows a routine only one kind.
#ifdef F08
#define HANDLE(kind) type(kind)
#define STATUSES(count) type(MPI_Status), dimension(count)
#define STATUS_AT(k) statuses(k)
#define TAG_AT(k) statuses(k)%MPI_TAG
#else
#define HANDLE(kind) integer
#define STATUSES(count) integer, dimension(MPI_STATUS_SIZE, count)
#define STATUS_AT(k) statuses(:, k)
#define TAG_AT(k) statuses(MPI_TAG, k)
#endif

program exchange
#if defined(F08)
    use mpi_f08
#elif defined(MODULE)
    use mpi
#endif
    implicit none
#ifdef HEADER
    include 'mpif.h'
#endif
    integer, parameter :: n = 6, gap = -1
    integer, volatile :: mine(n, n), got(n, n)
    integer :: theirs(n, n), wanted(n, n), rank, peer, error
    HANDLE(MPI_Datatype) :: row
    HANDLE(MPI_Comm) :: world

    call MPI_Init(error)
    world = MPI_COMM_WORLD
    call MPI_Comm_rank(world, rank, error)
    peer = 1 - rank
    call make_row_type()
    call fill(0)

    call wait_for_all()
    call wait_for_any()
    call poll()
    call repeat_persistently()
    call use_absolute_addresses()
    call exchange_in_place()
    call exchange_with_two_types()
    call pack_and_unpack()

    if (rank == 0) print '(a)', 'MPI_Isend taken 4 forwarded 1', 'MPI_Irecv taken 4 forwarded 1', &
        'MPI_Waitall taken 3 forwarded 0', 'MPI_Waitany taken 2 forwarded 0', &
        'MPI_Wait taken 1 forwarded 0', 'MPI_Startall taken 2 forwarded 0', &
        'MPI_Send_init taken 1 forwarded 0', 'MPI_Recv_init taken 1 forwarded 0', &
        'MPI_Sendrecv taken 1 forwarded 0', 'MPI_Alltoall taken 1 forwarded 0', &
        'MPI_Alltoallw taken 1 forwarded 0', 'MPI_Pack taken 1 forwarded 0', &
        'MPI_Unpack taken 1 forwarded 0'
    call MPI_Type_free(row, error)
    call MPI_Finalize(error)

contains

    ! The next row starts one element later.
    subroutine make_row_type()
        HANDLE(MPI_Datatype) :: vector
        call MPI_Type_vector(n, 1, n, MPI_INTEGER, vector, error)
        call MPI_Type_create_resized(vector, 0_MPI_ADDRESS_KIND, &
                                     int(storage_size(gap) / 8, MPI_ADDRESS_KIND), row, error)
        call MPI_Type_commit(row, error)
        call MPI_Type_free(vector, error)
    end subroutine

    subroutine fill(round)
        integer, intent(in) :: round
        integer :: i
        mine = reshape([(1000 * round + 100 * rank + i, i = 1, n * n)], [n, n])
        theirs = mine + 100 * (peer - rank)
        got = gap
        wanted = gap
    end subroutine

    subroutine require(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        print *, 'wrong: ', what
        error stop
    end subroutine

    subroutine compare(what)
        character(*), intent(in) :: what
        call require(all(got == wanted), what)
        call fill(0)
    end subroutine

    ! The column is contiguous, so its requests are MPI's own.
    subroutine wait_for_all()
        HANDLE(MPI_Request) :: requests(7)
        STATUSES(7) :: statuses
        integer :: count
        call MPI_Irecv(got(1, 1), 1, row, peer, 1, world, requests(1), error)
        call MPI_Irecv(got(2, 1), 2, row, MPI_ANY_SOURCE, 2, world, requests(2), error)
        call MPI_Irecv(got(5, 1), 2, MPI_INTEGER, peer, 3, world, requests(3), error)
        requests(4) = MPI_REQUEST_NULL
        call MPI_Isend(mine(4, 1), 1, row, peer, 1, world, requests(5), error)
        call MPI_Isend(mine(6, 1), 1, row, peer, 2, world, requests(6), error)
        call MPI_Isend(mine(1, 2), 2, MPI_INTEGER, peer, 3, world, requests(7), error)
        call MPI_Waitall(7, requests, statuses, error)
        call MPI_Get_count(STATUS_AT(2), row, count, error)
        call require(count == 1 .and. TAG_AT(2) == 2 .and. TAG_AT(3) == 3, 'statuses')
        call require(requests(1) == MPI_REQUEST_NULL .and. requests(5) == MPI_REQUEST_NULL, 'null')
        wanted(1, :) = theirs(4, :)
        wanted(2, :) = theirs(6, :)
        wanted(5:6, 1) = theirs(1:2, 2)
        call compare('Waitall')
    end subroutine

    subroutine wait_for_any()
        HANDLE(MPI_Request) :: requests(2)
        integer :: first, second
        call MPI_Irecv(got(3, 1), 1, row, peer, 4, world, requests(1), error)
        call MPI_Isend(mine(2, 1), 1, row, peer, 4, world, requests(2), error)
        call MPI_Waitany(2, requests, first, MPI_STATUS_IGNORE, error)
        call MPI_Waitany(2, requests, second, MPI_STATUS_IGNORE, error)
        call require(abs(first - second) == 1 .and. requests(1) == requests(2), 'indices')
        wanted(3, :) = theirs(2, :)
        call compare('Waitany')
    end subroutine

    subroutine poll()
        HANDLE(MPI_Request) :: receive, send
        logical :: arrived
        call MPI_Irecv(got(1, 1), 3, row, peer, 5, world, receive, error)
        call MPI_Isend(mine(4, 1), 3, row, peer, 5, world, send, error)
        arrived = .false.
        do while (.not. arrived)
            call MPI_Test(receive, arrived, MPI_STATUS_IGNORE, error)
        end do
        call MPI_Wait(send, MPI_STATUS_IGNORE, error)
        wanted(1:3, :) = theirs(4:6, :)
        call compare('Test')
    end subroutine

    subroutine repeat_persistently()
        HANDLE(MPI_Request) :: requests(2)
        integer :: round
        call MPI_Recv_init(got(6, 1), 1, row, peer, 6, world, requests(1), error)
        call MPI_Send_init(mine(1, 1), 1, row, peer, 6, world, requests(2), error)
        do round = 1, 2
            call fill(round)
            call MPI_Startall(2, requests, error)
            call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
            wanted(6, :) = theirs(1, :)
            call compare('persistent requests')
        end do
        call MPI_Request_free(requests(1), error)
        call MPI_Request_free(requests(2), error)
    end subroutine

    subroutine use_absolute_addresses()
        HANDLE(MPI_Datatype) :: from, to
        integer(MPI_ADDRESS_KIND) :: addresses(2)
        call MPI_Get_address(mine(5, 1), addresses(1), error)
        call MPI_Get_address(mine(2, 1), addresses(2), error)
        call MPI_Type_create_hindexed(2, [1, 1], addresses, row, from, error)
        call MPI_Get_address(got(1, 1), addresses(1), error)
        call MPI_Get_address(got(4, 1), addresses(2), error)
        call MPI_Type_create_hindexed(2, [1, 1], addresses, row, to, error)
        call MPI_Type_commit(from, error)
        call MPI_Type_commit(to, error)
        call MPI_Sendrecv(MPI_BOTTOM, 1, from, peer, 7, MPI_BOTTOM, 1, to, peer, 7, world, &
                          MPI_STATUS_IGNORE, error)
        call MPI_Type_free(from, error)
        call MPI_Type_free(to, error)
        wanted([1, 4], :) = theirs([5, 2], :)
        call compare('MPI_BOTTOM')
    end subroutine

    subroutine exchange_in_place()
        got = mine
        call MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INTEGER, got(1, 1), 1, row, world, error)
        wanted = mine
        wanted(peer + 1, :) = theirs(rank + 1, :)
        call compare('MPI_IN_PLACE')
    end subroutine

    ! Rows arrive as columns.
    subroutine exchange_with_two_types()
        integer, parameter :: bytes = storage_size(gap) / 8
        call MPI_Alltoallw(mine(1, 1), [1, 1], [0, bytes], [row, row], got(1, 1), [n, n], &
                           [0, n * bytes], [MPI_INTEGER, MPI_INTEGER], world, error)
        wanted(:, rank + 1) = mine(rank + 1, :)
        wanted(:, peer + 1) = theirs(rank + 1, :)
        call compare('Alltoallw')
    end subroutine

    subroutine pack_and_unpack()
        integer, volatile :: packed(n)
        integer :: position, bytes
        bytes = n * storage_size(gap) / 8
        position = 0
        call MPI_Pack(mine(3, 1), 1, row, packed(1), bytes, position, world, error)
        call require(position == bytes .and. all(packed == mine(3, :)), 'Pack')
        position = 0
        call MPI_Unpack(packed(1), bytes, position, got(5, 1), 1, row, world, error)
        wanted(5, :) = mine(3, :)
        call compare('Unpack')
    end subroutine
end program
