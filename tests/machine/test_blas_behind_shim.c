/* The shim supplies dgemm_, and the arguments name BLAS doubles to load as Python would. */
#include "blas_double.h"
#include "machine/blas_threads.h"
#include "support/test.h"

#include <dlfcn.h>
#include <stdbool.h>

static int count;
static void *libraries[8];

static void check_threads(bool are_held)
{
    for (int i = 0; i < count; i++) {
        const struct blas_expectations *expected = dlsym(libraries[i], "blas_double_expects");
        int (*threads)(void) = (int (*)(void))dlsym(libraries[i], "blas_double_threads");
        require(expected && threads, "library %d is no double", i);
        assert_int_equal(threads(),
                         are_held ? expected->threads_when_held : expected->threads_at_rest);
    }
}

static void every_library_is_held_and_restored(void **state)
{
    (void)state;
    struct blas_hold hold;
    blas_threads_hold(&hold);
    check_threads(true);
    blas_threads_release(&hold);
    check_threads(false);
}

static void the_serial_one_limits_the_callers_and_the_shim_is_not_named(void **state)
{
    (void)state;
    struct facts facts = {0};
    blas_describe(&facts);
    assert_int_equal(blas_caller_limit(), 1);
    assert_true(facts.count > count);
    for (int i = 0; i < facts.count; i++)
        assert_null(strstr(facts.items[i].text, "front_double"));
    facts_free(&facts);
}

int main(int argc, char **argv)
{
    for (; count < argc - 1 && count < 8; count++)
        libraries[count] = dlopen(argv[count + 1], RTLD_NOW | RTLD_LOCAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_library_is_held_and_restored),
        cmocka_unit_test(the_serial_one_limits_the_callers_and_the_shim_is_not_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
