/* The shim forwards to a BLAS and a LAPACK, which the arguments name, loaded as Python would. */
#include "base/number.h"
#include "blas_double.h"
#include "front_double.h"
#include "machine/blas_threads.h"
#include "support/test.h"

#include <dlfcn.h>
#include <stdbool.h>

static void *libraries[2];

static const struct blas_expectations *expected_of(int index)
{
    const struct blas_expectations *expected = dlsym(libraries[index], "blas_double_expects");
    require(expected, "library %d is no double", index);
    return expected;
}

static void check_threads(bool are_held)
{
    for (int i = 0; i < 2; i++) {
        int (*threads)(void) = (int (*)(void))dlsym(libraries[i], "blas_double_threads");
        assert_int_equal(threads(), are_held ? expected_of(i)->threads_when_held
                                             : expected_of(i)->threads_at_rest);
    }
}

static void both_are_held_and_restored(void **state)
{
    (void)state;
    struct blas_hold hold;
    blas_threads_hold(&hold);
    check_threads(true);
    blas_threads_release(&hold);
    check_threads(false);
}

static void each_is_named_once_and_limits_the_callers(void **state)
{
    (void)state;
    struct facts facts = {0};
    const int64_t limit = min64(expected_of(0)->caller_limit, expected_of(1)->caller_limit);
    const int count = libraries[0] == libraries[1] ? 1 : 2;
    blas_describe(&facts);
    assert_int_equal(blas_caller_limit(), limit);
    assert_int_equal(facts.count, count + (limit == 1));
    for (int i = 0; i < count; i++)
        assert_contains(facts.items[i].text, expected_of(i)->name);
    facts_free(&facts);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 2 && argc == 3; i++)
        libraries[i] = dlopen(argv[i + 1], RTLD_NOW | RTLD_LOCAL);
    front_double_forward_to(libraries);
    const struct CMUnitTest tests[] = {cmocka_unit_test(both_are_held_and_restored),
                                       cmocka_unit_test(each_is_named_once_and_limits_the_callers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
