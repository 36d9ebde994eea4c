/* A trace is whole or absent, and flows that share its name each keep theirs. */
#include "support/test.h"

#include <jansson.h>
#include <sluice/sluice.h>
#include <stdio.h>
#include <unistd.h>

static char folder[] = "traces-XXXXXX";

static sluice_status do_nothing(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task, (void)tiles, (void)value;
    return SLUICE_OK;
}

static sluice_flow *trace_tasks(const char *setting, int tasks)
{
    static const sluice_kernel kernel = {.name = "nothing", .cpu = do_nothing};
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create((const char *[]){"threads=1", setting, NULL}, &flow));
    for (int i = 0; i < tasks; i++)
        sluice_submit(flow, &kernel, SLUICE_PRIORITY(0));
    assert_ok(sluice_wait(flow));
    return flow;
}

static int tasks_in(const char *path)
{
    json_error_t error;
    json_t *trace = json_load_file(path, 0, &error);
    require(trace, "%s is not JSON: %s", path, error.text);
    const json_t *events = json_object_get(trace, "traceEvents");
    int tasks = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        tasks += json_object_get(json_array_get(events, i), "dur") != NULL;
    json_decref(trace);
    return tasks;
}

static void flows_side_by_side_each_keep_their_trace(void **state)
{
    (void)state;
    sluice_flow *first = trace_tasks("trace=t.json", 300);
    sluice_flow *second = trace_tasks("trace=t.json", 200);
    assert_int_not_equal(access("t.json", F_OK), 0);
    assert_ok(sluice_flow_destroy(second));
    assert_ok(sluice_flow_destroy(first));
    assert_int_equal(tasks_in("t.json"), 200);
    assert_int_equal(tasks_in("t.2.json"), 300);
    assert_int_equal(remove("t.json") + remove("t.2.json"), 0);
}

static void an_old_trace_stays_until_the_new_one_is_whole(void **state)
{
    (void)state;
    assert_ok(sluice_flow_destroy(trace_tasks("trace=t.json", 1)));
    assert_int_equal(symlink("t.json", "link"), 0);
    sluice_flow *flow = trace_tasks("trace=link", 300);
    assert_int_equal(tasks_in("t.json"), 1);
    assert_ok(sluice_flow_destroy(flow));
    assert_int_equal(tasks_in("t.json"), 300);
    assert_int_equal(remove("t.json") + remove("link"), 0);
}

static void a_trace_that_cannot_be_written_is_a_failure(void **state)
{
    (void)state;
    sluice_flow *flow = NULL;
    assert_fails(sluice_flow_create((const char *[]){"trace=missing/t.json", NULL}, &flow),
                 SLUICE_EINVAL, "cannot write the trace missing/t.json: No such file");
    assert_fails(sluice_flow_destroy(trace_tasks("trace=/dev/full", 1)), SLUICE_EIO,
                 "cannot write the trace /dev/full");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flows_side_by_side_each_keep_their_trace),
        cmocka_unit_test(an_old_trace_stays_until_the_new_one_is_whole),
        cmocka_unit_test(a_trace_that_cannot_be_written_is_a_failure),
    };
    if (!mkdtemp(folder) || chdir(folder))
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures || chdir("..") || rmdir(folder); /* which fails if anything is left */
}
