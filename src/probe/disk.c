/* The part "disk": a scratch file of its own, used by as many threads as spilling uses. */
#include "base/number.h"
#include "base/scratch.h"
#include "base/status.h"
#include "disk/scratch_disk.h"
#include "flow/disk_role.h"
#include "flow/services.h"
#include "probe/crew.h"
#include "probe/node.h"
#include "probe/points.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_TRANSFER (4 * MIB)
#define MOST_STRIPE_BYTES (256 * MIB)

enum { WRITING, READING, BOTH, LATENCY };

/* One thread's part of the file. Each page holds a pattern, and in its first word its offset. */
struct stripe {
    int64_t first, bytes, next;
    char *pattern, *buffer;
    int64_t wrong_at; /* or -1 */
};

struct file_test {
    struct disk *disk;
    struct stripe stripes[DISK_THREADS];
    const struct point *point;
    int64_t repeats;
    double fill_until;
};

static char *stamp(const struct stripe *stripe, int64_t bytes)
{
    char *content = stripe->pattern + stripe->next % LARGEST_TRANSFER;
    for (int64_t at = 0; at < bytes; at += DISK_ALIGNMENT)
        memcpy(content + at, &(int64_t){stripe->first + stripe->next + at}, sizeof(int64_t));
    return content;
}

static sluice_status transfer(struct disk *disk, struct stripe *stripe, bool writes, int64_t bytes)
{
    stripe->next = round_up(stripe->next, bytes) % stripe->bytes;
    const int64_t offset = stripe->first + stripe->next;
    const char *content = stamp(stripe, bytes);
    stripe->next += bytes;
    if (writes)
        return disk->ops->write(disk, content, bytes, offset);
    const sluice_status status = disk->ops->read(disk, stripe->buffer, bytes, offset);
    if (!status && memcmp(stripe->buffer, content, (size_t)bytes) != 0)
        stripe->wrong_at = offset;
    return status;
}

/* A slow disk gets a shorter stripe. */
static sluice_status fill_stripe(void *context, int index)
{
    struct file_test *test = context;
    struct stripe *stripe = &test->stripes[index];
    stripe->pattern = aligned_alloc(DISK_ALIGNMENT, 2 * LARGEST_TRANSFER);
    if (!stripe->pattern)
        return fail_memory("the buffers of the scratch file");
    stripe->buffer = stripe->pattern + LARGEST_TRANSFER;
    pattern_write(stripe->pattern, LARGEST_TRANSFER, (uint64_t)index);
    sluice_status status = SLUICE_OK;
    do
        status = transfer(test->disk, stripe, true, LARGEST_TRANSFER);
    while (!status && stripe->next < stripe->bytes && point_clock() < test->fill_until);
    stripe->bytes = stripe->next;
    return status;
}

static sluice_status read_stripe(void *context, int index)
{
    struct file_test *test = context;
    struct stripe *stripe = &test->stripes[index];
    sluice_status status = SLUICE_OK;
    for (stripe->next = 0; !status && stripe->next < stripe->bytes;)
        status = transfer(test->disk, stripe, false, LARGEST_TRANSFER);
    return status;
}

static sluice_status repeat_transfers(void *context, int index)
{
    struct file_test *test = context;
    struct stripe *stripe = &test->stripes[index];
    const int kind = test->point->kind;
    sluice_status status = SLUICE_OK;
    for (int64_t i = 0; !status && i < test->repeats; i++) {
        if (kind == LATENCY) /* out of reach of any reading ahead */
            stripe->next += MIB;
        const bool writes = kind == WRITING || (kind == BOTH && (i + index) % 2);
        status = transfer(test->disk, stripe, writes, test->point->size);
    }
    return status;
}

static sluice_status time_point(void *context, const struct point *point, int64_t repeats,
                                double *seconds)
{
    struct file_test *test = context;
    test->point = point;
    test->repeats = repeats;
    const double start = point_clock();
    const sluice_status status = point->kind == LATENCY
                                     ? repeat_transfers(test, 0)
                                     : crew_run(DISK_THREADS, NULL, repeat_transfers, test);
    *seconds += point_clock() - start;
    return status;
}

static sluice_status measure(struct probe *probe, struct file_test *test)
{
    static const char *const names[] = {"disk.write", "disk.read", "disk.both", "disk.latency"};
    struct point points[] = {
        {.kind = WRITING, .size = 64 * KIB},         {.kind = WRITING, .size = 512 * KIB},
        {.kind = WRITING, .size = LARGEST_TRANSFER}, {.kind = READING, .size = 64 * KIB},
        {.kind = READING, .size = 512 * KIB},        {.kind = READING, .size = LARGEST_TRANSFER},
        {.kind = BOTH, .size = LARGEST_TRANSFER},    {.kind = LATENCY, .size = DISK_ALIGNMENT}};
    for (int i = 0; i < COUNT_OF(points); i++)
        points[i].amount = (double)(DISK_THREADS * points[i].size);

    /* Writing the file first, and reading all of it at the end, take the rest of the time. */
    const struct timing_plan plan = {time_point, test, 0.7 * probe->seconds, probe->seconds / 4};
    test->fill_until = point_clock() + 0.15 * probe->seconds;
    sluice_status status = crew_run(DISK_THREADS, NULL, fill_stripe, test);
    if (!status)
        status = points_time(points, COUNT_OF(points), plan);
    if (!status)
        status = crew_run(DISK_THREADS, NULL, read_stripe, test);
    for (int i = 0; !status && i < COUNT_OF(points); i++)
        point_record(probe, (struct subject){.test = names[points[i].kind]},
                     points[i].kind == LATENCY ? SECONDS : BYTES_A_SECOND, &points[i]);
    for (int i = 0; !status && i < DISK_THREADS; i++)
        if (test->stripes[i].wrong_at >= 0)
            return sluice_fail(SLUICE_EIO,
                               "a file in %s read back wrong, from about its byte %" PRId64,
                               test->disk->folder, test->stripes[i].wrong_at);
    return status;
}

/* A quarter of what would fit, so that others who write there do not run out. */
static sluice_status make_room(struct file_test *test, const struct probe *probe)
{
    const int64_t wanted = (int64_t)(probe->seconds * (double)MOST_STRIPE_BYTES / 4);
    const int64_t spare = scratch_free_bytes(test->disk->folder);
    const int64_t most = spare < 0 ? MOST_STRIPE_BYTES : spare / 4 / DISK_THREADS;
    const int64_t bytes =
        round_up(clamp64(wanted, 1, min64(most, MOST_STRIPE_BYTES)), LARGEST_TRANSFER);
    for (int i = 0; i < DISK_THREADS; i++)
        test->stripes[i] = (struct stripe){.first = i * bytes, .bytes = bytes, .wrong_at = -1};
    return test->disk->ops->resize(test->disk, DISK_THREADS * bytes);
}

static bool is_first_on_its_disk(const struct probe *probe)
{
    for (int member = 0; member < probe->node->index; member++)
        if (probe->node->members[member].scratch_device == node_self(probe)->scratch_device)
            return false;
    return true;
}

sluice_status probe_disk(struct probe *probe)
{
    const struct scratch_request request = {.folder = flow_settings(probe->flow)->scratch,
                                            .node_ranks = 1};
    if (!is_first_on_its_disk(probe))
        return SLUICE_OK;
    if (scratch_is_in_ram(request.folder)) {
        probe_skip(probe, "disk",
                   "the scratch folder %s is in RAM; name one on a disk with --scratch",
                   request.folder);
        return SLUICE_OK;
    }
    struct facts facts = {0};
    struct file_test test = {0};
    const sluice_status status = scratch_disk_open(&request, &facts, &test.disk);
    if (status)
        return status;
    if (make_room(&test, probe)) {
        probe_skip(probe, "disk", "%s", sluice_error_message());
    } else {
        probe_absorb(probe, (struct subject){.test = "disk"}, measure(probe, &test));
        if (!scratch_disk_is_direct(test.disk))
            probe_skip(probe, "disk.direct",
                       "%s refuses direct I/O, so its figures include the system's cache",
                       request.folder);
    }
    for (int i = 0; i < DISK_THREADS; i++)
        free(test.stripes[i].pattern);
    test.disk->ops->close(test.disk);
    facts_free(&facts);
    return SLUICE_OK;
}
