#include "faults/ledger.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MOST_ENTRIES = 1 << 14, DESCRIPTORS = 128 };

static struct entry {
    const char *call;
    void *thing;
    size_t bytes;
    bool is_empty;
} entries[MOST_ENTRIES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int count, descriptors;
static bool is_open, was_alone;

static int count_descriptors(void)
{
    struct pollfd all[DESCRIPTORS];
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        all[fd] = (struct pollfd){.fd = fd};
    poll(all, DESCRIPTORS, 0);
    int found = 0;
    for (int fd = 0; fd < DESCRIPTORS; fd++)
        found += !(all[fd].revents & POLLNVAL);
    return found;
}

void ledger_open(bool is_alone)
{
    count = 0;
    descriptors = count_descriptors();
    was_alone = is_alone;
    is_open = true;
}

const char *ledger_close(void)
{
    const char *leak = was_alone && count_descriptors() > descriptors ? "open" : NULL;
    is_open = false;
    while (count > 0) {
        const struct entry entry = entries[--count];
        if (!entry.is_empty)
            leak = entry.call;
        else if (was_alone)
            munmap(entry.thing, entry.bytes);
    }
    return leak;
}

void *ledger_add(const char *call, void *thing, size_t bytes)
{
    pthread_mutex_lock(&lock);
    if (count == MOST_ENTRIES)
        abort();
    if (is_open && thing)
        entries[count++] = (struct entry){call, thing, bytes, false};
    pthread_mutex_unlock(&lock);
    return thing;
}

static struct entry *find(const void *thing)
{
    for (int i = count - 1; thing && i >= 0; i--)
        if (entries[i].thing == thing)
            return &entries[i];
    return NULL;
}

bool ledger_remove(const void *thing)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = is_open ? find(thing) : NULL;
    if (entry)
        *entry = entries[--count];
    pthread_mutex_unlock(&lock);
    return entry;
}

void ledger_empty(const void *mapping, size_t bytes)
{
    pthread_mutex_lock(&lock);
    struct entry *entry = find(mapping);
    if (entry && entry->bytes == bytes)
        entry->is_empty = true;
    pthread_mutex_unlock(&lock);
}
