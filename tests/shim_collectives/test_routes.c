/* What a CUDA-aware MPI is given. Run it on one rank with SLUICE_MPI_CUDA=1, packing always. */
#include "rig.h"
#include "spy.h"

#include <cuda.h>
#include <limits.h>

#ifdef OPEN_MPI
static const bool takes_gpus_everywhere = false;
#else
static const bool takes_gpus_everywhere = true;
#endif

static MPI_Datatype vector;

static bool is_device_memory(const void *address)
{
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned kind = 0;
    assert_false(cuPointerGetAttributes(1, &attribute, (void *[]){&kind}, (CUdeviceptr)address));
    return kind == CU_MEMORYTYPE_DEVICE;
}

static void test_contiguous_buffers_go_through(void **state)
{
    (void)state;
    for (enum place place = HOST; place <= GPU; place++) {
        assert_mpi(MPI_Alltoall(arena(place, SENT), 4, MPI_INT, arena(place, RECEIVED), 4, MPI_INT,
                                MPI_COMM_SELF));
        assert_ptr_equal(spy_saw().send, arena(place, SENT));
        assert_ptr_equal(spy_saw().receive, arena(place, RECEIVED));
    }
}

static void test_gaps_are_packed_where_they_are(void **state)
{
    (void)state;
    struct snapshot expected = arena_filled(RECEIVED, 0);
    for (int i = 0; i < 5 * 8; i++)
        if (i % 8 % 3 != 2)
            middle(&expected)[i] = arena_value(0, SENT, 0, i);

    for (enum place place = HOST; place <= GPU; place++) {
        arena_fill(place, SENT, 0);
        arena_fill(place, RECEIVED, 0);
        assert_mpi(MPI_Alltoall(arena(place, SENT), 5, vector, arena(place, RECEIVED), 5, vector,
                                MPI_COMM_SELF));
        assert_arena(place, RECEIVED, &expected, "MPI_Alltoall");
        const struct sighting seen = spy_saw();
        assert_int_equal(is_device_memory(seen.send), place == GPU);
        assert_int_equal(is_device_memory(seen.receive), place == GPU);
        /* MPI must decide as it does on a rank without the shim. */
        assert_int_equal(seen.count, 5);
        assert_int_equal(seen.type_size, 6 * sizeof(int));
        assert_int_equal(seen.type_extent, seen.type_size);
    }
}

/* The pool of staging has nothing of this size yet. */
static void test_a_full_gpu_packs_into_pinned_memory(void **state)
{
    (void)state;
    enum { COUNT = 4096, BYTES = COUNT * 8 * sizeof(int) };
    CUdeviceptr taken[3] = {0};
    size_t left = 0;
    assert_false(cuMemAlloc(&taken[0], BYTES) || cuMemAlloc(&taken[1], BYTES));
    assert_false(cuMemsetD32Async(taken[0], 7, BYTES / sizeof(int), NULL));
    assert_false(cuMemGetInfo(&left, &(size_t){0}) || cuMemAlloc(&taken[2], left - (1 << 20)));
    assert_mpi(MPI_Alltoall((void *)taken[0], COUNT, vector, (void *)taken[1], COUNT, vector,
                            MPI_COMM_SELF));
    assert_false(is_device_memory(spy_saw().send));
    int last = 0;
    assert_false(cuMemcpyDtoHAsync(&last, taken[1] + BYTES - sizeof last, sizeof last, NULL) ||
                 cuStreamSynchronize(NULL));
    assert_int_equal(last, 7);
    for (int i = 0; i < 3; i++)
        assert_false(cuMemFree(taken[i]));
}

static void test_other_collectives_go_through_where_mpi_takes_them(void **state)
{
    (void)state;
    int *sent = arena(GPU, SENT);
    assert_mpi(MPI_Bcast(sent, 2, vector, 0, MPI_COMM_SELF));
    assert_ptr_equal(spy_saw().send, sent);

    MPI_Request request = MPI_REQUEST_NULL;
    assert_mpi(
        MPI_Iallreduce(sent, arena(GPU, RECEIVED), 2, MPI_INT, MPI_SUM, MPI_COMM_SELF, &request));
    assert_int_equal(spy_saw().send == sent, takes_gpus_everywhere);
    assert_int_equal(is_device_memory(spy_saw().receive), takes_gpus_everywhere);
    assert_mpi(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

static void test_one_sided_calls_go_through_where_mpi_takes_them(void **state)
{
    (void)state;
    int *sent = arena(GPU, SENT);
    int *exposed = NULL;
    MPI_Win win = MPI_WIN_NULL;
    assert_mpi(MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_SELF, &exposed, &win));
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    assert_mpi(MPI_Put(sent + 1, 1, MPI_INT, 0, 0, 1, MPI_INT, win));
    assert_ptr_equal(spy_saw().send, sent + 1);
    if (takes_gpus_everywhere) {
        assert_mpi(MPI_Accumulate(sent, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win));
        assert_ptr_equal(spy_saw().send, sent);
    } else {
        assert_refused(MPI_Accumulate, sent, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    }
    MPI_Win_free(&win);
}

/* The same byte, again and again: packed, the third block would lie beyond an int's reach. */
static void test_offsets_that_would_overflow_are_left_to_mpi(void **state)
{
    (void)state;
    const int zeros[] = {0, 0, 0};
    const int ones[] = {1, 1, 1};
    MPI_Comm loops = MPI_COMM_NULL;
    MPI_Datatype standing = MPI_DATATYPE_NULL;
    MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 3, zeros, ones, 3, zeros, ones, MPI_INFO_NULL, 0,
                                   &loops);
    MPI_Type_create_resized(MPI_BYTE, 0, 0, &standing);
    MPI_Type_commit(&standing);
    assert_mpi(MPI_Neighbor_alltoallv(arena(HOST, SENT), (int[]){INT_MAX, 2, 2}, zeros, standing,
                                      arena(HOST, RECEIVED), zeros, zeros, MPI_BYTE, loops));
    assert_ptr_equal(spy_saw().send, arena(HOST, SENT));
    MPI_Type_free(&standing);
    MPI_Comm_free(&loops);
}

int main(void)
{
    rig_start(true);
    vector = make_vector();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_contiguous_buffers_go_through),
        cmocka_unit_test(test_gaps_are_packed_where_they_are),
        cmocka_unit_test(test_a_full_gpu_packs_into_pinned_memory),
        cmocka_unit_test(test_other_collectives_go_through_where_mpi_takes_them),
        cmocka_unit_test(test_one_sided_calls_go_through_where_mpi_takes_them),
        cmocka_unit_test(test_offsets_that_would_overflow_are_left_to_mpi),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Type_free(&vector);
    MPI_Finalize();
    return failures != 0;
}
