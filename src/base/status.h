/* The library's side of <sluice/status.h>. */
#ifndef SLUICE_BASE_STATUS_H
#define SLUICE_BASE_STATUS_H

#include <sluice/status.h>
#include <stdarg.h>
#include <stdint.h>

enum { MESSAGE_CAPACITY = 1024 };

#define NO_FAILURE INT64_MAX

/* The lowest-numbered failure so far, kept for another thread or rank to return. */
struct failure {
    int64_t number;
    sluice_status status;
    int64_t column; /* that it names, or 0 */
    char message[MESSAGE_CAPACITY];
};

void failure_keep_first(struct failure *failure, int64_t number, sluice_status status,
                        int64_t column, const char *text);

/* Have this thread's message, until the next, name a column of a matrix. Returns `status`. */
sluice_status status_at_column(sluice_status status, int64_t column);
int64_t status_column(void);

sluice_status status_vfail(sluice_status status, const char *format, va_list args)
    SLUICE_PRINTF(2, 0);

/* Forget this thread's message, so that a body that fails without one can be told apart. */
void status_clear_message(void);

/* As sluice_fail(), followed by ": " and the text of errno. */
sluice_status fail_errno(sluice_status status, const char *format, ...) SLUICE_PRINTF(2, 3);

/* The `reserved` fields of a public struct are for later releases, and must be zero until then. */
static inline sluice_status check_reserved(void *const fields[], int count)
{
    uintptr_t bits = 0;
    for (int i = 0; i < count; i++)
        bits |= (uintptr_t)fields[i];
    return bits ? sluice_fail(SLUICE_EINVAL, "a reserved field is not zero: start from a zeroed "
                                             "struct, or use a later release")
                : SLUICE_OK;
}

/* SLUICE_ENOMEM, with the message "no memory for `what`". */
static inline sluice_status fail_memory(const char *what)
{
    sluice_fail(SLUICE_ENOMEM, "no memory for %s", what);
    return SLUICE_ENOMEM;
}

#endif
