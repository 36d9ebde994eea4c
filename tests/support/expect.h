/* Checks for simulated programs. An assertion would jump out of its coroutine, so they return. */
#ifndef SLUICE_TESTS_SUPPORT_EXPECT_H
#define SLUICE_TESTS_SUPPORT_EXPECT_H

#include <sluice/flow.h>
#include <stdbool.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return sluice_fail(SLUICE_EKERNEL, "line %d: not %s (last message: %s)", __LINE__,     \
                               #condition, sluice_error_message());                                \
    } while (0)

static inline bool wait_fails(sluice_flow *flow, sluice_status status, const char *part)
{
    return sluice_wait(flow) == status && strstr(sluice_error_message(), part);
}

static inline bool has_fact(const sluice_flow *flow, const char *part)
{
    const char *text = NULL;
    for (int i = 0; (text = sluice_flow_fact(flow, i, NULL)); i++)
        if (strstr(text, part))
            return true;
    return false;
}

/* Wait, and read a counter; -1 after a failure. */
static inline int64_t count_after_wait(sluice_flow *flow, sluice_counter counter)
{
    int64_t value = -1;
    return sluice_wait(flow) || sluice_flow_count(flow, counter, &value) ? -1 : value;
}

#endif
