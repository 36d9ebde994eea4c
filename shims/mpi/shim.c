#include "shim.h"

#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_BAD_USAGE = 2 };

struct shim shim;
_Thread_local int shim_lock_depth __attribute__((tls_model("initial-exec")));

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void shim_lock(void)
{
    if (shim_lock_depth++ == 0 && shim.is_threaded)
        pthread_mutex_lock(&mutex);
}

void shim_unlock(void)
{
    if (--shim_lock_depth == 0 && shim.is_threaded)
        pthread_mutex_unlock(&mutex);
}

void shim_pause(void)
{
    if (shim.is_threaded)
        sched_yield();
}

int shim_complain(struct call *call, const char *why)
{
    call->refused++;
    fprintf(stderr, "sluice: %s: %s\n", call->name, why);
    return MPI_ERR_BUFFER;
}

int shim_refuse(struct call *call, MPI_Comm comm, const char *why)
{
    const int code = shim_complain(call, why);
    REAL(Comm_call_errhandler)(comm, code);
    return code;
}

int shim_check(struct call *call, MPI_Comm comm, sluice_status status)
{
    return status ? shim_refuse(call, comm, sluice_error_message()) : MPI_SUCCESS;
}

/* The program's exit handlers might call MPI. */
void shim_exit(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "sluice: %s\n", text);
    fflush(NULL);
    _exit(EXIT_BAD_USAGE);
}
