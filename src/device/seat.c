/*
 * A seat is a lock on one byte of /dev/zero. Every user may open that, nobody can remove it, and
 * the lock ends with the process however it dies, so nothing is ever left to clean up.
 */
#include "device/seat.h"

#include "base/list.h"
#include "base/random.h"
#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define LOCKED_FILE "/dev/zero"

enum { SEAT_BITS = 16 }; /* more than the setting can ask for */

struct seat {
    struct list link;
    off_t first_byte; /* of its GPU's */
    int file;         /* whose open description owns the lock */
    int users;
};

static pthread_mutex_t taken_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list taken = {&taken, &taken};

static void lock(void)
{
    pthread_mutex_lock(&taken_lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&taken_lock);
}

static void vacate(struct seat *seat)
{
    list_remove(&seat->link);
    if (seat->file >= 0)
        close(seat->file);
    seat->file = -1;
}

/* A child that kept the descriptors would keep the seats after its parent's end. */
static void start_child(void)
{
    while (!list_is_empty(&taken))
        vacate(CONTAINER_OF(taken.next, struct seat, link));
    unlock();
}

static void watch_forks(void)
{
    pthread_atfork(lock, unlock, start_child);
}

static off_t first_byte_of(const unsigned char uuid[16])
{
    uint64_t hash = 0;
    for (int i = 0; i < 16; i++)
        hash = random_next(&(uint64_t){hash ^ uuid[i]});
    return (off_t)(hash >> (SEAT_BITS + 2) << SEAT_BITS);
}

static sluice_status lock_a_byte(const struct seat *seat, int seats, bool *is_locked)
{
    for (int index = 0; !*is_locked && index < seats; index++) {
        struct flock byte = {.l_type = F_WRLCK,
                             .l_whence = SEEK_SET,
                             .l_start = seat->first_byte + index,
                             .l_len = 1};
        *is_locked = fcntl(seat->file, F_OFD_SETLK, &byte) == 0;
        if (!*is_locked && errno != EAGAIN && errno != EACCES)
            return fail_errno(SLUICE_ESYSTEM, "cannot lock " LOCKED_FILE);
    }
    return SLUICE_OK;
}

static sluice_status take(off_t first_byte, int seats, struct seat **out)
{
    list_for_each (link, &taken) {
        struct seat *seat = CONTAINER_OF(link, struct seat, link);
        if (seat->first_byte == first_byte) {
            seat->users++;
            *out = seat;
            return SLUICE_OK;
        }
    }
    struct seat *seat = malloc(sizeof *seat);
    if (!seat)
        return fail_memory("a GPU's seat");
    *seat = (struct seat){
        .first_byte = first_byte, .file = open(LOCKED_FILE, O_WRONLY | O_CLOEXEC), .users = 1};
    list_append(&taken, &seat->link);

    bool is_locked = false;
    const sluice_status status = seat->file < 0
                                     ? fail_errno(SLUICE_ESYSTEM, "cannot open " LOCKED_FILE)
                                     : lock_a_byte(seat, seats, &is_locked);
    if (is_locked) {
        *out = seat;
    } else {
        vacate(seat);
        free(seat);
    }
    return status;
}

sluice_status seat_take(const unsigned char uuid[16], int seats, struct seat **out)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *out = NULL;
    lock();
    const sluice_status status = take(first_byte_of(uuid), seats, out);
    unlock();
    return status;
}

void seat_leave(struct seat *seat)
{
    if (!seat)
        return;
    lock();
    if (--seat->users == 0) {
        vacate(seat);
        free(seat);
    }
    unlock();
}
