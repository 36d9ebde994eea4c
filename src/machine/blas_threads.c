#include "machine/blas_threads.h"

#include "machine/blas_library.h"

#include <pthread.h>
#include <stdatomic.h>

/* The holds on one thread count: the process's, or a thread's own. They may end in any order. */
struct holds {
    int count;
    int threads_before;
};

static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;
static struct holds process_holds;
static _Thread_local struct holds thread_holds;

static int thread_number(void)
{
    static atomic_int threads_seen;
    static _Thread_local int number;
    if (!number)
        number = ++threads_seen;
    return number;
}

static void add_hold(const struct blas_library *blas, struct holds *holds)
{
    const int before = blas->exchange_threads(1);
    if (holds->count++ == 0)
        holds->threads_before = before;
}

static void drop_hold(const struct blas_library *blas, struct holds *holds)
{
    if (--holds->count == 0)
        blas->exchange_threads(holds->threads_before);
}

void blas_threads_hold(struct blas_hold *hold)
{
    const struct blas_library *blas = blas_library();
    *hold = (struct blas_hold){{thread_number()}};
    if (blas->per_thread) {
        add_hold(blas, &thread_holds);
    } else if (blas->exchange_threads) {
        pthread_mutex_lock(&process_lock);
        add_hold(blas, &process_holds);
        pthread_mutex_unlock(&process_lock);
    }
}

void blas_threads_release(const struct blas_hold *hold)
{
    const struct blas_library *blas = blas_library();
    if (blas->per_thread) {
        if (hold->saved[0] == thread_number()) /* another thread's count is out of reach */
            drop_hold(blas, &thread_holds);
    } else if (blas->exchange_threads) {
        pthread_mutex_lock(&process_lock);
        drop_hold(blas, &process_holds);
        pthread_mutex_unlock(&process_lock);
    }
}

void blas_threads_enter_worker(void)
{
    const struct blas_library *blas = blas_library();
    if (blas->per_thread)
        blas->exchange_threads(1);
}

int blas_caller_limit(void)
{
    return blas_library()->caller_limit;
}

void blas_describe(struct facts *facts)
{
    const struct blas_library *blas = blas_library();
    facts_add(facts, "blas", "%s, %s", blas->name,
              blas->exchange_threads ? "held to one thread inside tasks"
                                     : "whose threads, if it has any, Sluice cannot limit");
    if (blas->unlocked)
        facts_add(facts, FACT_WARNING,
                  "this OpenBLAS is a serial build that may be unsafe to call from two threads at "
                  "once: install its pthread or OpenMP build to use all cores");
}
