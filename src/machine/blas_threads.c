#include "machine/blas_threads.h"

#include "base/number.h"
#include "machine/blas_library.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

/* The holds on the thread counts of the process, or of one thread. They may end in any order. */
struct holds {
    bool per_thread;
    int count;
    int threads_before[MOST_BLAS_LIBRARIES];
};

static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;
static struct holds process_holds;
static _Thread_local struct holds thread_holds = {.per_thread = true};
static int generation; /* the forks that led to this process */

static int thread_number(void)
{
    static atomic_int threads_seen;
    static _Thread_local int number;
    if (!number)
        number = ++threads_seen;
    return number;
}

static bool covers(const struct holds *holds, const struct blas_library *blas)
{
    return blas->exchange_threads && blas->per_thread == holds->per_thread;
}

static void add_hold(struct holds *holds)
{
    const struct blas_libraries *all = blas_libraries();
    for (int i = 0; i < all->count; i++) {
        const struct blas_library *blas = &all->each[i];
        const int before = covers(holds, blas) ? blas->exchange_threads(blas, 1) : 0;
        if (!holds->count)
            holds->threads_before[i] = before;
    }
    holds->count++;
}

/* Backwards, since two libraries may share a count, as they do OpenMP's. */
static void drop_holds(struct holds *holds, int count)
{
    holds->count -= count;
    if (!count || holds->count)
        return;
    const struct blas_libraries *all = blas_libraries();
    for (int i = all->count - 1; i >= 0; i--)
        if (covers(holds, &all->each[i]))
            all->each[i].exchange_threads(&all->each[i], holds->threads_before[i]);
}

static void lock(void)
{
    pthread_mutex_lock(&process_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&process_lock);
}

/* The flows that held the BLAS stay behind, and would never release it. */
static void start_child(void)
{
    generation++;
    drop_holds(&process_holds, process_holds.count);
    drop_holds(&thread_holds, thread_holds.count);
    unlock();
}

static void watch_forks(void)
{
    blas_libraries(); /* it takes the loader's lock, so not under ours */
    pthread_atfork(lock, unlock, start_child);
}

void blas_threads_hold(struct blas_hold *hold)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *hold = (struct blas_hold){thread_number(), generation};
    add_hold(&thread_holds);
    lock();
    add_hold(&process_holds);
    unlock();
}

void blas_threads_release(const struct blas_hold *hold)
{
    if (hold->generation != generation)
        return;
    lock();
    drop_holds(&process_holds, 1);
    unlock();
    if (hold->thread == thread_number()) /* another thread's count is out of reach */
        drop_holds(&thread_holds, 1);
}

void blas_threads_enter_worker(void)
{
    struct holds for_life = {.per_thread = true};
    add_hold(&for_life);
}

int blas_caller_limit(void)
{
    const struct blas_libraries *all = blas_libraries();
    int64_t limit = INT_MAX;
    for (int i = 0; i < all->count; i++)
        limit = min64(limit, all->each[i].caller_limit);
    return (int)limit;
}

void blas_describe(struct facts *facts)
{
    const struct blas_libraries *all = blas_libraries();
    for (const struct blas_library *blas = all->each; blas < all->each + all->count; blas++) {
        facts_add(facts, "blas", "%s, %s", blas->name,
                  blas->exchange_threads ? "held to one thread inside tasks"
                                         : "whose threads, if it has any, Sluice cannot limit");
        if (blas->unlocked)
            facts_add(facts, FACT_WARNING,
                      "this OpenBLAS is a serial build that may be unsafe to call from two threads "
                      "at once: install its pthread or OpenMP build to use all cores");
    }
}
