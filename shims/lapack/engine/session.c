#include "session.h"

#include "machine.h"
#include "settings.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sluice_flow *flow;
static bool has_ended, is_forked;

/*
 * The flow's threads and CUDA are gone in a child, so it starts a flow of its own, on cores. If
 * another thread was in a call, the library's own locks may be held for good, and it starts none.
 */
static void reset_in_child(void)
{
    has_ended |= pthread_mutex_trylock(&lock) != 0;
    is_forked |= flow != NULL;
    flow = NULL;
    pthread_mutex_init(&lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, reset_in_child);
}

bool session_enter(bool waits)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    if ((waits ? pthread_mutex_lock(&lock) : pthread_mutex_trylock(&lock)) != 0)
        return false;
    if (!has_ended)
        return true;
    session_leave();
    return false;
}

void session_leave(void)
{
    pthread_mutex_unlock(&lock);
}

bool session_is_forked(void)
{
    return is_forked;
}

sluice_flow *session_flow(void)
{
    return flow;
}

static void end(void)
{
    sluice_flow_destroy(flow);
    flow = NULL;
    has_ended = true;
}

void session_give_up(const char *cause)
{
    fprintf(stderr, "sluice: calls are left to the real library from now on: %s\n", cause);
    end();
}

/* Only a trace needs the flow to end; otherwise the exit is quicker and safer without. */
static void finish_trace(void)
{
    if (!is_forked && session_enter(false)) {
        end();
        session_leave();
    }
}

/* The flow's threads inherit this mask, so that the program's signals go to its own threads. */
static sluice_status create_without_signals(const char *const settings[])
{
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const sluice_status status = sluice_flow_create(settings, &flow);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

sluice_flow *session_start(void)
{
    struct settings settings;
    struct affinity affinity;
    machine_unbind_thread(&affinity);
    const bool has_room = settings_choose(machine_node_ranks() > 1, is_forked, &settings);
    const sluice_status status = has_room ? create_without_signals(settings.list)
                                          : sluice_fail(SLUICE_ENOMEM, SETTINGS_LACK_ROOM);
    machine_bind_thread(&affinity);
    if (status)
        session_give_up(sluice_error_message());
    else if (machine_has_setting("SLUICE_TRACE"))
        atexit(finish_trace);
    return flow;
}
