/* The setting gpu-ranks, between processes that share nothing. This one never starts CUDA. */
#include "support/test.h"

#include "support/expect.h"
#include "support/ones.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIP = 77, BROKEN = 100 };
enum order { OPEN_ALL, OPEN_ONE, CLOSE, FORK };

/* A process that takes orders, and answers with the GPUs of its newest flow. */
struct tenant {
    pid_t pid;
    int line;
};

static int gpus;

static char open_flow(enum order order, sluice_flow **flow)
{
    const char *const settings[] = {"gpu-ranks=2", "gpu-memory=8M", "threads=1",
                                    order == OPEN_ONE ? "gpus=1" : NULL, NULL};
    if (sluice_flow_create(settings, flow) || ones_check(*flow, ones_factor(*flow, 16, 8)))
        return BROKEN;
    const int count = sluice_flow_gpus(*flow);
    return (char)(count || !gpus || has_fact(*flow, "the setting gpu-ranks is 2") ? count : BROKEN);
}

static _Noreturn void serve(int line)
{
    sluice_flow *flows[4];
    int count = 0;
    alarm(120);
    for (char order = 0; read(line, &order, 1) == 1;) {
        char answer = 0;
        if (order == CLOSE && count)
            answer = (char)sluice_flow_destroy(flows[--count]);
        else if (order == FORK && fork() == 0) /* it answers, and lives until the line closes */
            _exit(write(line, &answer, 1) != 1 || read(line, &order, 1));
        else if (order < CLOSE && count < 4)
            answer = open_flow((enum order)order, &flows[count++]);
        if (order != FORK && write(line, &answer, 1) != 1)
            break;
    }
    _exit(EXIT_SUCCESS);
}

static struct tenant hire(void)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const pid_t pid = fork();
    assert_true(pid >= 0);
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0)
        serve(ends[1]);
    return (struct tenant){pid, ends[0]};
}

static int ask(struct tenant tenant, enum order order)
{
    char byte = (char)order;
    assert_int_equal(write(tenant.line, &byte, 1), 1);
    assert_int_equal(read(tenant.line, &byte, 1), 1);
    return byte;
}

static void kill_tenant(struct tenant tenant)
{
    kill(tenant.pid, SIGKILL);
    assert_int_equal(waitpid(tenant.pid, NULL, 0), tenant.pid);
}

static void dismiss(struct tenant tenant)
{
    kill_tenant(tenant);
    close(tenant.line);
}

static void a_third_process_waits_for_a_close_or_a_death(void **state)
{
    (void)state;
    const struct tenant first = hire();
    const struct tenant second = hire();
    const struct tenant third = hire();
    assert_int_equal(ask(first, OPEN_ALL), gpus);
    assert_int_equal(ask(first, OPEN_ALL), gpus); /* a process counts once */
    assert_int_equal(ask(second, OPEN_ALL), gpus);
    assert_int_equal(ask(first, CLOSE), 0);
    assert_int_equal(ask(third, OPEN_ALL), 0);
    assert_int_equal(ask(first, CLOSE), 0);
    assert_int_equal(ask(third, OPEN_ALL), gpus);
    assert_int_equal(ask(first, OPEN_ALL), 0);

    ask(second, FORK);
    kill_tenant(second);
    assert_int_equal(ask(first, OPEN_ALL), gpus);
    close(second.line);
    dismiss(first);
    dismiss(third);
}

static void those_who_want_one_gpu_fill_the_next(void **state)
{
    (void)state;
    struct tenant tenants[5];
    for (int i = 0; i < 5; i++) {
        tenants[i] = hire();
        assert_int_equal(ask(tenants[i], OPEN_ONE), i < 2 * gpus);
    }
    for (int i = 0; i < 5; i++)
        dismiss(tenants[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_third_process_waits_for_a_close_or_a_death),
        cmocka_unit_test(those_who_want_one_gpu_fill_the_next)};
    const char *required = getenv("SLUICE_TEST_REQUIRE_GPU");
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    rank = rank ? rank : getenv("PMI_RANK");
    if (rank && strcmp(rank, "0") != 0) /* under mpirun, copies would take each other's seats */
        return EXIT_SUCCESS;
    char machine[16]; /* so that no other test's double has the same GPUs */
    snprintf(machine, sizeof machine, "%d", (int)getpid());
    setenv("CUDA_DOUBLE_MACHINE", machine, 1);

    const struct tenant scout = hire();
    gpus = ask(scout, OPEN_ALL);
    dismiss(scout);
    if (gpus)
        return cmocka_run_group_tests(tests, NULL, NULL);
    print_message("No GPU is usable\n");
    return required && strcmp(required, "1") == 0 ? EXIT_FAILURE : SKIP;
}
