/* What the shim refuses for GPU memory works in managed memory, as it does without the shim. */
#include "managed_cuda.h"
#include "support/test.h"

#include <mpi.h>

static void one_sided_calls_and_attached_buffers_go_through(void **state)
{
    (void)state;
    int *managed = managed_ints();
    int *exposed = NULL;
    MPI_Win win = MPI_WIN_NULL;
    managed[0] = 42;
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_SELF, &exposed, &win);
    MPI_Win_fence(0, win);
    MPI_Put(managed, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    assert_int_equal(*exposed, 42);
    MPI_Win_free(&win);

    void *detached = NULL;
    MPI_Buffer_attach(managed, MANAGED_INTS * sizeof *managed);
    MPI_Buffer_detach(&detached, &(int){0});
    assert_ptr_equal(detached, managed);
    assert_int_not_equal(managed_answers(), 0);
}

static void a_type_may_mix_it_with_the_host(void **state)
{
    (void)state;
    const int on_stack = 5;
    int got[2] = {0};
    managed_ints()[1] = 6;
    const MPI_Aint addresses[] = {(MPI_Aint)&on_stack, (MPI_Aint)&managed_ints()[1]};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(MPI_BOTTOM, 1, type, 0, 0, got, 2, MPI_INT, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
    assert_memory_equal(got, ((int[]){5, 6}), sizeof got);
    MPI_Type_free(&type);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sided_calls_and_attached_buffers_go_through),
        cmocka_unit_test(a_type_may_mix_it_with_the_host),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
