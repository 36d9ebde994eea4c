/* cmocka, after the headers that it needs, and the assertions that all tests share. */
#ifndef SLUICE_TESTS_TEST_H
#define SLUICE_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <sluice/status.h>

/* The abort is never reached; it tells static analysis that a failure ends the test. */
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg(__VA_ARGS__);                                                                 \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_ok(call) require((call) == SLUICE_OK, "%s: %s", #call, sluice_error_message())

#define assert_contains(text, part) require(strstr(text, part), "'%s' lacks '%s'", text, part)

/* The call must fail with `status` and a message that holds `part`. */
#define assert_fails(call, status, part)                                                           \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(sluice_error_message(), part);                                             \
    } while (0)

/* NaN fails. */
#define assert_below(value, bound)                                                                 \
    require((value) < (bound), "%s is %g, not below %g", #value, (double)(value), (double)(bound))

#endif
