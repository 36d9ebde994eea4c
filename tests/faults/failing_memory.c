/* Stand-ins for the calls that give memory, addresses and threads. */
#include "faults/ledger.h"
#include "faults/sweep.h"
#include "support/wrap.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>

#define IS_REFUSED(name) (fault_strikes(ALLOCATION, name) && (errno = ENOMEM))

WRAP(void *, malloc, size_t bytes)
{
    return IS_REFUSED("malloc") ? NULL : ledger_add("malloc", real_malloc(bytes), bytes);
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return IS_REFUSED("calloc") ? NULL
                                : ledger_add("calloc", real_calloc(count, size), count * size);
}

WRAP(void *, realloc, void *memory, size_t bytes)
{
    if (IS_REFUSED("realloc"))
        return NULL;
    ledger_remove(memory);
    return ledger_add("realloc", real_realloc(memory, bytes), bytes);
}

WRAP(void *, aligned_alloc, size_t alignment, size_t bytes)
{
    return IS_REFUSED("aligned_alloc")
               ? NULL
               : ledger_add("aligned_alloc", real_aligned_alloc(alignment, bytes), bytes);
}

WRAP(int, posix_memalign, void **out, size_t alignment, size_t bytes)
{
    if (IS_REFUSED("posix_memalign") || real_posix_memalign(out, alignment, bytes))
        return ENOMEM;
    ledger_add("posix_memalign", *out, bytes);
    return 0;
}

WRAP(char *, strdup, const char *text)
{
    return IS_REFUSED("strdup") ? NULL : ledger_add("strdup", real_strdup(text), 0);
}

WRAP(char *, strndup, const char *text, size_t most)
{
    return IS_REFUSED("strndup") ? NULL : ledger_add("strndup", real_strndup(text, most), 0);
}

WRAP(int, vasprintf, char **out, const char *format, va_list args)
{
    const int length = IS_REFUSED("vasprintf") ? -1 : real_vasprintf(out, format, args);
    if (length >= 0)
        ledger_add("vasprintf", *out, 0);
    return length;
}

WRAP(void, free, void *memory)
{
    ledger_remove(memory);
    real_free(memory);
}

WRAP(locale_t, newlocale, int categories, const char *name, locale_t base)
{
    return IS_REFUSED("newlocale") ? NULL : real_newlocale(categories, name, base);
}

WRAP(void *, mmap, void *at, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    void *mapping =
        IS_REFUSED("mmap") ? MAP_FAILED : real_mmap(at, bytes, protection, flags, fd, offset);
    return mapping == MAP_FAILED ? mapping : ledger_add("mmap", mapping, bytes);
}

WRAP(int, munmap, void *mapping, size_t bytes)
{
    ledger_remove(mapping);
    return real_munmap(mapping, bytes);
}

WRAP(int, madvise, void *first, size_t bytes, int advice)
{
    if (advice == MADV_DONTNEED)
        ledger_empty(first, bytes);
    return real_madvise(first, bytes, advice);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*entry)(void *), void *argument)
{
    const int error = IS_REFUSED("pthread_create")
                          ? EAGAIN
                          : real_pthread_create(thread, attributes, entry, argument);
    if (!error)
        ledger_add("pthread_create", (void *)*thread, 0);
    return error;
}

WRAP(int, pthread_join, pthread_t thread, void **result)
{
    ledger_remove((void *)thread);
    return real_pthread_join(thread, result);
}
