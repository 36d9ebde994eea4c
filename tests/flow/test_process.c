/* A flow as a guest in a process: which threads are in a task, forks, and exits. */
#include "support/test.h"

#include "support/ones.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TILE = 8, ORDER = 8 * TILE, SLICES = 16 };

static const char *const settings[] = {"threads=2", NULL};
static atomic_int inside;

static sluice_status note_slice(void *context, int64_t index)
{
    (void)context, (void)index;
    inside += sluice_is_in_task();
    usleep(100); /* so that the other thread takes some */
    return SLUICE_OK;
}

static sluice_status note_task(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)tiles, (void)value;
    const sluice_status status = sluice_task_slices(task, SLICES, note_slice, NULL);
    inside += sluice_is_in_task();
    return status;
}

static sluice_status note_fill(void *context, const sluice_tile *tile)
{
    (void)context, (void)tile;
    inside += sluice_is_in_task();
    return SLUICE_OK;
}

static void note_watch(void *context, double flops)
{
    (void)flops;
    *(int *)context |= 1 << sluice_is_in_task();
}

static void bodies_slices_and_fills_are_in_a_task(void **state)
{
    (void)state;
    static const sluice_kernel note = {.name = "note", .cpu = note_task};
    const sluice_matrix_spec spec = {.type = SLUICE_F64, .rows = 1, .cols = 1, .fill = note_fill};
    sluice_flow *flow = NULL;
    sluice_data *data = NULL;
    int watched = 0;
    assert_ok(sluice_flow_create(settings, &flow));
    assert_ok(sluice_matrix_create(flow, &spec, &data));
    sluice_flow_watch(flow, note_watch, &watched);
    for (int i = 0; i < 3; i++)
        sluice_submit(flow, &note, SLUICE_UPDATE(data, 0, 0));
    assert_false(sluice_is_in_task());
    assert_ok(sluice_flow_destroy(flow));
    assert_false(sluice_is_in_task());
    assert_int_equal(inside, 1 + 3 * (1 + SLICES));
    assert_true(watched <= 1);
}

static atomic_bool is_done;

static void *factor_until_done(void *flow)
{
    sluice_status status = SLUICE_OK;
    while (!status && !atomic_load(&is_done))
        status = ones_check(flow, ones_create(flow, SLUICE_LOWER, 1, 1));
    return status ? flow : NULL;
}

/* Its flow is alive, and rests, when it exits. */
static _Noreturn void be_a_child(void)
{
    alarm(20);
    sluice_flow *own = NULL;
    if (sluice_flow_create(settings, &own) || ones_check(own, ones_factor(own, ORDER, TILE)) ||
        sluice_flow_rest(own))
        _exit(EXIT_FAILURE);
#ifdef __SANITIZE_ADDRESS__
    _exit(EXIT_SUCCESS); /* the parent's threads are not here to own their memory */
#else
    exit(EXIT_SUCCESS);
#endif
}

static void a_child_makes_its_own_flow_while_the_parents_is_busy(void **state)
{
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* it allows no threads after such a fork */
#endif
    sluice_flow *flow = NULL;
    pthread_t thread;
    assert_ok(sluice_flow_create(settings, &flow));
    assert_int_equal(pthread_create(&thread, NULL, factor_until_done, flow), 0);
    for (int i = 0; i < 8; i++) {
        fflush(NULL);
        const pid_t child = fork();
        if (child == 0)
            be_a_child();
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    atomic_store(&is_done, true);
    void *failed = NULL;
    pthread_join(thread, &failed);
    assert_null(failed);
    assert_ok(sluice_flow_destroy(flow));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bodies_slices_and_fills_are_in_a_task),
        cmocka_unit_test(a_child_makes_its_own_flow_while_the_parents_is_busy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
