/* How the ranks of a benchmark get their GPUs. It needs the double, with a GPU for each rank. */
#include "net/world.h"
#include "workloads/exchange.h"

#include <cuda.h>

/* A CUDA-aware MPI works in the calling thread's context. */
static void each_rank_makes_its_own_gpu_current(void **state)
{
    (void)state;
    CUcontext current = NULL;
    CUcontext own = NULL;
    const int rank = rank_in(MPI_COMM_WORLD);
    assert_int_equal(exchange_choose_gpu(), rank);
    assert_int_equal(cuCtxGetCurrent(&current), CUDA_SUCCESS);
    assert_int_equal(cuDevicePrimaryCtxRetain(&own, rank), CUDA_SUCCESS);
    assert_ptr_equal(current, own);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_rank_makes_its_own_gpu_current)};
    start_world("single");
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
