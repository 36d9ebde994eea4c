#include "session.h"

#include "machine.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

struct settings {
    char threads[32], host_memory[48];
    const char *list[5];
};

/*
 * A flow maps its whole budget for life, and most of the addresses that `ulimit -v` allows are to
 * stay the program's. OpenBLAS tries for ever if a thread gets none for its buffer.
 */
static int64_t budget_of_addresses(int cores)
{
    enum { BYTES_A_THREAD = 256 << 20, SHARE = 8 };
    const char *asked = getenv("SLUICE_THREADS");
    const int threads = asked ? (int)strtol(asked, NULL, 10) : 0;
    return (machine_address_space_left() -
            (int64_t)BYTES_A_THREAD * (threads > 0 ? threads : cores)) /
           SHARE;
}

/* The flow knows nothing of the other ranks that a launcher put on this node. */
static sluice_status choose_settings(struct settings *out)
{
    enum { LEAST_BUDGET = 16 << 20 };
    int count = 0;
    bool is_cut = false;
    const int cores = machine_cores(&is_cut);
    const int64_t memory = machine_free_memory() / 10 * 9;
    const int64_t addresses = budget_of_addresses(cores);
    if (addresses < LEAST_BUDGET)
        return sluice_fail(SLUICE_ENOMEM, "'ulimit -v' leaves too little room; raise it");
    snprintf(out->threads, sizeof out->threads, "threads=%d", cores);
    snprintf(out->host_memory, sizeof out->host_memory, "host-memory=%" PRId64,
             addresses < memory ? addresses : memory);
    if (is_cut && !machine_has_setting("SLUICE_THREADS"))
        out->list[count++] = out->threads;
    if ((machine_node_ranks() > 1 || addresses < memory) &&
        !machine_has_setting("SLUICE_HOST_MEMORY"))
        out->list[count++] = out->host_memory;
    if (!machine_has_setting("SLUICE_GPU_RANKS"))
        out->list[count++] = "gpu-ranks=4";
    if (is_forked)
        out->list[count++] = "gpus=0";
    out->list[count] = NULL;
    return SLUICE_OK;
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
    sluice_status status = choose_settings(&settings);
    if (!status)
        status = create_without_signals(settings.list);
    machine_bind_thread(&affinity);
    if (status)
        session_give_up(sluice_error_message());
    else if (machine_has_setting("SLUICE_TRACE"))
        atexit(finish_trace);
    return flow;
}
