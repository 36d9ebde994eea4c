/* test_join RANKS: joining gives that many ranks. test_join TEXT...: it fails, saying each text. */
#include "net/launcher.h"
#include "support/test.h"

#include <ctype.h>
#include <sched.h>

static char **arguments;

static void the_ranks_meet(void **state)
{
    (void)state;
    struct net *net = NULL;
    assert_ok(launcher_join(&net));
    require(net, "no launcher was recognised");
    assert_int_equal(net->ranks, strtol(arguments[0], NULL, 10));
    assert_true(net->any_thread);

    int64_t ranks = 1;
    struct net_request sum = {.kind = NET_SUM, .buffer = &ranks, .bytes = sizeof ranks};
    assert_ok(net->ops->start(net, &sum));
    for (struct net_request *done = NULL; !done; sched_yield())
        assert_ok(net->ops->poll(net, &done));
    assert_int_equal(ranks, net->ranks);

    struct net *second = NULL;
    assert_fails(launcher_join(&second), SLUICE_EINVAL, "joins once");
    net->ops->close(net, false);
    assert_fails(launcher_join(&second), SLUICE_EINVAL, "joins once");
}

static void joining_fails(void **state)
{
    (void)state;
    struct net *net = NULL;
    assert_int_not_equal(launcher_join(&net), SLUICE_OK);
    assert_null(net);
    for (char **text = arguments; *text; text++)
        assert_contains(sluice_error_message(), *text);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return EXIT_FAILURE;
    arguments = argv + 1;
    const struct CMUnitTest success[] = {cmocka_unit_test(the_ranks_meet)};
    const struct CMUnitTest failure[] = {cmocka_unit_test(joining_fails)};
    return isdigit((unsigned char)*argv[1]) ? cmocka_run_group_tests(success, NULL, NULL)
                                            : cmocka_run_group_tests(failure, NULL, NULL);
}
