/* A flow and the real BLAS, if that is OpenBLAS. */
#include "support/test.h"

#include <dlfcn.h>
#include <sluice/sluice.h>

enum { TASKS = 200, PROGRAM_THREADS = 3 };

static int (*get_threads)(void);
static void (*set_threads)(int);

static sluice_status note_threads(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)value;
    *(int32_t *)tiles[0].data = get_threads();
    return SLUICE_OK;
}

static void tasks_see_one_thread_and_the_program_its_own(void **state)
{
    (void)state;
    static const sluice_kernel kernel = {.name = "note_threads", .cpu = note_threads};
    int32_t seen[TASKS];
    const sluice_matrix_spec spec = {
        .type = SLUICE_I32, .rows = TASKS, .cols = 1, .tile_rows = 1, .array = seen};
    sluice_flow *flow = NULL;
    sluice_data *data = NULL;
    set_threads(PROGRAM_THREADS);
    assert_ok(sluice_flow_create((const char *[]){"threads=2", NULL}, &flow));
    assert_ok(sluice_matrix_create(flow, &spec, &data));
    assert_int_equal(get_threads(), PROGRAM_THREADS);

    for (int threads = 2; threads <= PROGRAM_THREADS; threads++) {
        set_threads(threads);
        memset(seen, 0, sizeof seen);
        for (int i = 0; i < TASKS; i++)
            sluice_submit(flow, &kernel, SLUICE_WRITE(data, i, 0));
        assert_ok(sluice_wait(flow));
        assert_int_equal(get_threads(), threads);
        for (int i = 0; i < TASKS; i++)
            assert_int_equal(seen[i], 1);
    }

    sluice_submit(flow, &kernel, SLUICE_WRITE(data, 0, 0));
    assert_ok(sluice_flow_destroy(flow));
    assert_int_equal(get_threads(), PROGRAM_THREADS);
}

static bool find_threaded_openblas(void)
{
    enum { SERIAL, PTHREADS, OPENMP };
    int (*get_parallel)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "openblas_get_parallel");
    if (!get_parallel || get_parallel() == SERIAL)
        return false;
    const bool openmp = get_parallel() == OPENMP;
    get_threads = (int (*)(void))dlsym(RTLD_DEFAULT,
                                       openmp ? "omp_get_max_threads" : "openblas_get_num_threads");
    set_threads = (void (*)(int))dlsym(RTLD_DEFAULT,
                                       openmp ? "omp_set_num_threads" : "openblas_set_num_threads");
    return get_threads && set_threads;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_see_one_thread_and_the_program_its_own)};
    if (find_threaded_openblas())
        return cmocka_run_group_tests(tests, NULL, NULL);
    print_message("skipped: the BLAS is not a threaded OpenBLAS\n");
    return 77;
}
