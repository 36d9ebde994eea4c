/* sluice_flow_stall(), from a watcher on simulated ranks and from another thread. */
#include "flow/state.h"
#include "sim/sim.h"
#include "support/expect.h"
#include "support/test.h"

#include <pthread.h>
#include <sluice/sluice.h>
#include <stdio.h>

enum { RANKS = 3 };

struct listener {
    sluice_flow *flow;
    _Atomic int reports;
    char first[MESSAGE_CAPACITY];
};

struct trial {
    int tasks; /* that share five seconds */
    struct listener listeners[RANKS];
};

static void listen_to(void *context, double flops)
{
    (void)flops;
    struct listener *listener = context;
    const char *report = sluice_flow_stall(listener->flow);
    if (report && !listener->reports)
        snprintf(listener->first, sizeof listener->first, "%s", report);
    listener->reports += report != NULL;
}

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

/* Rank 0 works, rank 1 needs each result, and rank 2 has nothing to do. */
static sluice_status keep_others_waiting(sluice_flow *flow, void *context)
{
    static const sluice_kernel work = {.name = "work", .cpu = do_nothing};
    struct trial *trial = context;
    struct listener *listener = &trial->listeners[sluice_flow_rank(flow)];
    const sluice_matrix_spec spec = {
        .type = SLUICE_F64, .rows = 4 * RANKS, .cols = 2, .tile_rows = 4, .grid_rows = RANKS};
    sluice_data *x = NULL;
    sluice_matrix_create(flow, &spec, &x);
    listener->flow = flow;
    sluice_flow_watch(flow, listen_to, listener);
    for (int i = 0; i < trial->tasks; i++) {
        sluice_submit(flow, &work, SLUICE_UPDATE(x, 0, 0), SLUICE_COST(5 * 40e9 / trial->tasks));
        sluice_submit(flow, &work, SLUICE_UPDATE(x, 1, 0), SLUICE_READ(x, 0, 0));
    }
    return sluice_wait(flow);
}

static void run(struct trial *trial, const char *setting)
{
    struct sim_machine machine = sim_machine_of(RANKS, 1);
    machine.any_thread = true;
    assert_ok(sim_run(&machine, (const char *[]){setting, NULL}, keep_others_waiting, trial, NULL));
}

static void ranks_say_what_they_wait_for_and_go_on(void **state)
{
    (void)state;
    struct trial trial = {.tasks = 1};
    run(&trial, "stall-seconds=1");
    assert_string_equal(trial.listeners[1].first,
                        "rank 1 has finished nothing for 1 s: it waits to receive the 4 x 2 tile "
                        "at row 0 and column 0 from rank 0, for submit 1");
    assert_string_equal(trial.listeners[2].first,
                        "rank 2 has finished nothing for 1 s: it waits for other ranks in "
                        "sluice_wait, after 2 submits");
    assert_int_equal(trial.listeners[1].reports, 3); /* after 1, 2 and 4 seconds */
}

static void steady_work_is_no_stall(void **state)
{
    (void)state;
    struct trial trial = {.tasks = 10};
    run(&trial, "stall-seconds=1");
    assert_int_equal(trial.listeners[0].reports + trial.listeners[1].reports, 0);
}

static void the_setting_puts_reports_off(void **state)
{
    (void)state;
    struct trial trial = {.tasks = 1};
    run(&trial, "stall-seconds=0");
    run(&trial, NULL);
    assert_int_equal(trial.listeners[1].reports + trial.listeners[2].reports, 0);
}

static struct listener outsider;

static void look_an_hour_later(void)
{
    outsider.flow->stall.seen_since -= 3600;
    listen_to(&outsider, 0);
}

static void *listen_until_told(void *unused)
{
    for (; !outsider.reports; sched_yield())
        look_an_hour_later();
    return unused;
}

static sluice_status hang(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    while (!outsider.reports)
        sched_yield();
    return SLUICE_OK;
}

static void another_real_thread_learns_of_the_task_that_holds_the_caller(void **state)
{
    (void)state;
    static const sluice_kernel kernel = {.name = "hang", .cpu = hang};
    assert_ok(sluice_flow_create((const char *[]){"threads=1", NULL}, &outsider.flow));
    look_an_hour_later();
    look_an_hour_later();
    assert_int_equal(outsider.reports, 0); /* an idle flow keeps nobody waiting */

    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, listen_until_told, NULL), 0);
    sluice_submit(outsider.flow, &kernel, SLUICE_PRIORITY(0));
    assert_ok(sluice_wait(outsider.flow));
    pthread_join(thread, NULL);
    assert_contains(outsider.first, " s: thread 0 is in 'hang'");
    assert_ok(sluice_flow_destroy(outsider.flow));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_say_what_they_wait_for_and_go_on),
        cmocka_unit_test(steady_work_is_no_stall),
        cmocka_unit_test(the_setting_puts_reports_off),
        cmocka_unit_test(another_real_thread_learns_of_the_task_that_holds_the_caller),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
