#include "machine/blas_library.h"

#include "base/number.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void dgemm_(void); /* only its address is used */

static struct blas_library library = {.caller_limit = INT_MAX};

static int (*get_threads)(void);
static void (*set_threads)(int);
static int64_t (*blis_get_threads)(void);
static void (*blis_set_threads)(int64_t);

static int exchange_plain(int threads)
{
    const int before = get_threads();
    if (before != threads)
        set_threads(threads);
    return before;
}

static bool use_plain(void *handle, const char *getter, const char *setter)
{
    get_threads = (int (*)(void))dlsym(handle, getter);
    set_threads = (void (*)(int))dlsym(handle, setter);
    if (get_threads && set_threads)
        library.exchange_threads = exchange_plain;
    return library.exchange_threads != NULL;
}

/* `config` starts as in "OpenBLAS 0.3.21". */
static bool has_spare_buffers(const char *config)
{
    static const char old_series[] = "OpenBLAS 0.3.";
    if (strncmp(config, old_series, strlen(old_series)) == 0)
        return strtol(config + strlen(old_series), NULL, 10) >= 21;
    return strncmp(config, "OpenBLAS ", strlen("OpenBLAS ")) == 0;
}

/* Each caller takes one of a fixed number of buffers, and so does each of OpenBLAS's threads. */
static int openblas_caller_limit(const char *config)
{
    static const char key[] = "MAX_THREADS=";
    const char *found = strstr(config, key);
    const long own = found ? strtol(found + strlen(key), NULL, 10) : 0;
    return (int)(max64(50, 2 * own) - own) + (has_spare_buffers(config) ? 512 : 0);
}

static bool find_openblas(void *handle)
{
    enum { SERIAL, PTHREADS, OPENMP };
    int (*get_parallel)(void) = (int (*)(void))dlsym(handle, "openblas_get_parallel");
    char *(*get_config)(void) = (char *(*)(void))dlsym(handle, "openblas_get_config");
    if (!get_parallel || !get_config)
        return false;

    const int kind = get_parallel();
    const char *config = get_config();
    snprintf(library.name, sizeof library.name, "%s", config);
    library.unlocked = kind == SERIAL && !strstr(config, "USE_LOCKING");
    library.caller_limit = library.unlocked ? 1 : openblas_caller_limit(config);
    if (kind == OPENMP)
        library.per_thread = use_plain(handle, "omp_get_max_threads", "omp_set_num_threads");
    if (!library.per_thread)
        use_plain(handle, "openblas_get_num_threads", "openblas_set_num_threads");
    return true;
}

/* The name in lower case is Fortran's, and takes a pointer. */
static bool find_mkl(void *handle)
{
    library.exchange_threads = (int (*)(int))dlsym(handle, "MKL_Set_Num_Threads_Local");
    if (!library.exchange_threads)
        return false;
    snprintf(library.name, sizeof library.name, "MKL");
    library.per_thread = true;
    return true;
}

static int exchange_blis(int threads)
{
    const int before = (int)blis_get_threads();
    if (before != threads)
        blis_set_threads(threads);
    return before;
}

static void *set_blis_elsewhere(void *threads)
{
    blis_set_threads(*(int *)threads);
    return NULL;
}

/* That depends on the release, so see whether another thread's setting reaches this one. */
static bool blis_counts_per_thread(void)
{
    const int before = (int)blis_get_threads();
    int other = before == 1 ? 2 : 1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, set_blis_elsewhere, &other) != 0)
        return false;
    pthread_join(thread, NULL);
    return exchange_blis(before) == before;
}

static bool find_blis(void *handle)
{
    blis_get_threads = (int64_t(*)(void))dlsym(handle, "bli_thread_get_num_threads");
    blis_set_threads = (void (*)(int64_t))dlsym(handle, "bli_thread_set_num_threads");
    if (!blis_get_threads || !blis_set_threads)
        return false;
    snprintf(library.name, sizeof library.name, "BLIS");
    library.exchange_threads = exchange_blis;
    library.per_thread = blis_counts_per_thread();
    return true;
}

/* A process may hold several BLASes, so ask only ours and what it depends on. It stays loaded. */
static void find(void)
{
    Dl_info info = {0};
    dladdr((void *)dgemm_, &info);
    void *handle = info.dli_fname ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        handle = RTLD_DEFAULT;
    if (!find_openblas(handle) && !find_mkl(handle) && !find_blis(handle))
        snprintf(library.name, sizeof library.name, "%s", info.dli_fname ? info.dli_fname : "BLAS");
}

const struct blas_library *blas_library(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find);
    return &library;
}
