/* A program of one MPI, linked to the libsluice_mpi of the other. */
#include "world.h"

static void the_library_is_refused(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    assert_fails(sluice_flow_create_mpi(MPI_COMM_WORLD, NULL, &flow), SLUICE_EINVAL,
                 "use " RIGHT_LIBRARY);
    assert_null(flow);

    sluice_layout *layout = NULL;
    assert_fails(sluice_layout_from_mpi(MPI_INT, &layout), SLUICE_EINVAL, "use " RIGHT_LIBRARY);
    sluice_halo *halo = NULL;
    assert_fails(sluice_halo_create(MPI_COMM_WORLD, NULL, 0, NULL, 0, &halo), SLUICE_EINVAL,
                 "use " RIGHT_LIBRARY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_library_is_refused)};
    start_world("single");
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
