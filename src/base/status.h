/* The library's side of <sluice/status.h>. */
#ifndef SLUICE_BASE_STATUS_H
#define SLUICE_BASE_STATUS_H

#include <sluice/status.h>
#include <stdarg.h>

enum { MESSAGE_CAPACITY = 1024 };

sluice_status status_vfail(sluice_status status, const char *format, va_list args)
    SLUICE_PRINTF(2, 0);

/* Forget this thread's message, so that a body that fails without one can be told apart. */
void status_clear_message(void);

/* As sluice_fail(), followed by ": " and the text of errno. */
sluice_status fail_errno(sluice_status status, const char *format, ...) SLUICE_PRINTF(2, 3);

/* SLUICE_ENOMEM, with the message "no memory for `what`". */
static inline sluice_status fail_memory(const char *what)
{
    sluice_fail(SLUICE_ENOMEM, "no memory for %s", what);
    return SLUICE_ENOMEM;
}

#endif
