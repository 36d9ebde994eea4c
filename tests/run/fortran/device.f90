! Two ranks exchange a row and a column of matrices in GPU memory, and print what the shim's report
! must then say. The program calls CUDA's driver and MPI, but nothing of Sluice.
program device
    use iso_c_binding
    use mpi_f08
    implicit none

    interface
        integer(c_int) function cuInit(flags) bind(C, name='cuInit')
            import
            integer(c_int), value :: flags
        end function
        integer(c_int) function retain(context, gpu) bind(C, name='cuDevicePrimaryCtxRetain')
            import
            type(c_ptr) :: context
            integer(c_int), value :: gpu
        end function
        integer(c_int) function set_current(context) bind(C, name='cuCtxSetCurrent')
            import
            type(c_ptr), value :: context
        end function
        integer(c_int) function on_gpu(memory, bytes) bind(C, name='cuMemAlloc_v2')
            import
            type(c_ptr) :: memory
            integer(c_size_t), value :: bytes
        end function
        integer(c_int) function on_host(memory, bytes, flags) bind(C, name='cuMemHostAlloc')
            import
            type(c_ptr) :: memory
            integer(c_size_t), value :: bytes
            integer(c_int), value :: flags
        end function
        integer(c_int) function upload(to, from, bytes, stream) bind(C, name='cuMemcpyHtoDAsync_v2')
            import
            type(c_ptr), value :: to, from, stream
            integer(c_size_t), value :: bytes
        end function
        integer(c_int) function download(to, from, bytes, stream) &
            bind(C, name='cuMemcpyDtoHAsync_v2')
            import
            type(c_ptr), value :: to, from, stream
            integer(c_size_t), value :: bytes
        end function
        integer(c_int) function synchronize(stream) bind(C, name='cuStreamSynchronize')
            import
            type(c_ptr), value :: stream
        end function
    end interface

    integer, parameter :: n = 8
    integer(c_size_t), parameter :: bytes = 8 * n * n
    real(c_double), pointer, contiguous, asynchronous :: matrix(:, :), copy(:, :)
    real(c_double) :: theirs(n, n), wanted(n, n)
    type(c_ptr) :: context, gpu_memory, host_memory
    type(MPI_Datatype) :: row
    type(MPI_Request) :: requests(4)
    integer :: rank, peer, i

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    peer = 1 - rank
    call check(cuInit(0))
    call check(retain(context, 0))
    call check(set_current(context))
    call check(on_gpu(gpu_memory, bytes))
    call check(on_host(host_memory, bytes, 0))
    call c_f_pointer(gpu_memory, matrix, [n, n])
    call c_f_pointer(host_memory, copy, [n, n])
    copy = reshape([(100 * rank + i, i = 1, n * n)], [n, n])
    theirs = copy + 100 * (peer - rank)
    wanted = copy
    call check(upload(gpu_memory, host_memory, bytes, c_null_ptr))

    call MPI_Type_vector(n, 1, n, MPI_DOUBLE_PRECISION, row)
    call MPI_Type_commit(row)
    call MPI_Irecv(matrix(1, 1), 1, row, peer, 1, MPI_COMM_WORLD, requests(1))
    call MPI_Irecv(matrix(3, 1), 4, MPI_DOUBLE_PRECISION, peer, 2, MPI_COMM_WORLD, requests(2))
    call MPI_Isend(matrix(n, 1), 1, row, peer, 1, MPI_COMM_WORLD, requests(3))
    call MPI_Isend(matrix(3, 2), 4, MPI_DOUBLE_PRECISION, peer, 2, MPI_COMM_WORLD, requests(4))
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)
    wanted(1, :) = theirs(n, :)
    wanted(3:6, 1) = theirs(3:6, 2)

    call MPI_Allreduce(MPI_IN_PLACE, matrix(2, n), 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
    wanted(2, n) = wanted(2, n) + theirs(2, n)

    call check(download(host_memory, gpu_memory, bytes, c_null_ptr))
    call check(synchronize(c_null_ptr))
    if (.not. all(copy == wanted)) error stop 'the matrix is wrong'
    if (rank == 0) print '(a)', 'MPI_Isend taken 2 forwarded 0', 'MPI_Irecv taken 2 forwarded 0', &
        'MPI_Waitall taken 1 forwarded 0', 'MPI_Allreduce taken 1 forwarded 0'
    call MPI_Type_free(row)
    call MPI_Finalize()

contains

    subroutine check(result)
        integer(c_int), intent(in) :: result
        if (result /= 0) error stop 'a CUDA call failed'
    end subroutine
end program
