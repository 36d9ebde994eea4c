#include "base/status.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[MESSAGE_CAPACITY];
static _Thread_local int64_t named_column;

const char *sluice_error_message(void)
{
    return message;
}

void status_clear_message(void)
{
    message[0] = '\0';
}

sluice_status status_at_column(sluice_status status, int64_t column)
{
    named_column = column;
    return status;
}

int64_t status_column(void)
{
    return named_column;
}

sluice_status status_vfail(sluice_status status, const char *format, va_list args)
{
    char text[MESSAGE_CAPACITY]; /* an argument may be the old message */
    vsnprintf(text, sizeof text, format, args);
    memcpy(message, text, strlen(text) + 1);
    named_column = 0;
    return status;
}

sluice_status sluice_fail(sluice_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    status_vfail(status, format, args);
    va_end(args);
    return status;
}

void failure_keep_first(struct failure *failure, int64_t number, sluice_status status,
                        int64_t column, const char *text)
{
    if (number >= failure->number)
        return;
    failure->number = number;
    failure->status = status;
    failure->column = column;
    snprintf(failure->message, sizeof failure->message, "%s", text);
}

sluice_status fail_errno(sluice_status status, const char *format, ...)
{
    char buffer[128];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);

    va_list args;
    va_start(args, format);
    status_vfail(status, format, args);
    va_end(args);
    return sluice_fail(status, "%s: %s", message, cause);
}
