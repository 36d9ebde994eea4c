#include "memory/grant.h"

#include "base/number.h"
#include "base/settings.h"
#include "base/status.h"
#include "memory/move.h"

#include <inttypes.h>

/* These recurse once or twice: a GPU's eviction or fetch may need host memory, and so evict. */

static sluice_status fetch(struct memory *memory, struct datum *datum, int place);

static bool is_valid_at(const struct datum *datum, int place)
{
    return datum->copies[place] && datum->copies[place]->is_valid;
}

static bool backing_is_current(const struct datum *datum)
{
    const struct backing *backing = datum->backing;
    if (!backing)
        return false;
    return backing->is_array ? is_valid_at(datum, backing->array_place) : !datum->is_written;
}

/* A GPU can always give way to the host. The host has nothing below it but the backing. */
static void touch(struct memory *memory, struct copy *copy)
{
    copy->grant = memory->grant;
    if (copy_is_array(copy))
        return;
    if (!list_is_empty(&copy->link))
        list_remove(&copy->link);
    const struct datum *datum = copy->datum;
    if (copy->place != HOST || (datum->backing && (datum->backing->is_array || !datum->is_written)))
        list_append(&copy->tier->evictable, &copy->link);
}

static bool is_the_only_value(const struct memory *memory, const struct copy *copy)
{
    for (int place = HOST; place < memory->gpu_count; place++)
        if (place != copy->place && is_valid_at(copy->datum, place))
            return false;
    return copy->is_valid && !backing_is_current(copy->datum);
}

static struct copy *next_victim(struct memory *memory, struct tier *tier)
{
    if (list_is_empty(&tier->evictable))
        return NULL;
    struct copy *copy = CONTAINER_OF(tier->evictable.next, struct copy, link);
    return copy->grant == memory->grant ? NULL : copy;
}

static sluice_status evict(struct memory *memory, struct copy *copy)
{
    sluice_status status = SLUICE_OK;
    if (is_the_only_value(memory, copy)) {
        const struct backing *backing = copy->datum->backing;
        status =
            fetch(memory, copy->datum, backing && backing->is_array ? backing->array_place : HOST);
    }
    if (!status)
        copy_release(memory, copy);
    return status;
}

static sluice_status fail_budget(struct memory *memory, int place, int64_t bytes)
{
    const struct tier *tier = memory_tier(memory, place);
    if (place != HOST)
        return sluice_fail(SLUICE_ENOMEM, "GPU %d has no room for a tile of %s", place,
                           size_text(bytes).text);
    return sluice_fail(SLUICE_ENOMEM,
                       "the data does not fit in this rank's %s of host memory: %s is in use, and "
                       "a tile needs %s more; use more nodes, or raise host-memory",
                       size_text(memory->host_budget).text,
                       size_text(tier->held + memory->staging_bytes).text, size_text(bytes).text);
}

static sluice_status allocate(struct memory *memory, int place, const sluice_tile *shape,
                              struct copy **out)
{
    struct tier *tier = memory_tier(memory, place);
    while (!(*out = copy_create(tier, place, shape))) {
        struct copy *victim = next_victim(memory, tier);
        if (!victim) {
            fail_budget(memory, place, tile_bytes(shape));
            return SLUICE_ENOMEM;
        }
        const sluice_status status = evict(memory, victim);
        if (status)
            return status;
    }
    return SLUICE_OK;
}

/* Make sure that the datum has a copy at `place`, valid or not. */
static sluice_status reserve(struct memory *memory, struct datum *datum, int place)
{
    struct copy *copy = datum->copies[place];
    if (!copy) {
        const sluice_status status = allocate(memory, place, &datum->shape, &copy);
        if (status)
            return status;
        copy->datum = datum;
        datum->copies[place] = copy;
    }
    touch(memory, copy);
    return SLUICE_OK;
}

/* A GPU that holds the value and can send it straight to `place`; else HOST. */
static int nearest_source(struct memory *memory, const struct datum *datum, int place)
{
    struct device *device = place == HOST ? NULL : memory->gpus[place]->device;
    for (int gpu = 0; gpu < memory->gpu_count; gpu++)
        if (is_valid_at(datum, gpu) &&
            (!device || device->ops->reaches(device, memory->gpus[gpu]->device)))
            return gpu;
    return HOST;
}

static sluice_status fetch(struct memory *memory, struct datum *datum, int place)
{
    sluice_status status = reserve(memory, datum, place);
    if (status || is_valid_at(datum, place))
        return status;

    const int source = nearest_source(memory, datum, place);
    if (source == place) {
        static const struct backing zeros;
        move_plan_fill(memory, datum->backing ? datum->backing : &zeros, datum->copies[HOST]);
    } else {
        if (source == HOST)
            status = fetch(memory, datum, HOST);
        if (!status)
            status = move_plan(memory, datum->copies[source], datum->copies[place]);
    }
    datum->copies[place]->is_valid = !status;
    return status;
}

static sluice_status try_grant(struct memory *memory, int place, struct claim claims[], int count)
{
    /* First shield what is already there from the evictions that the rest may cause. */
    bool complete = true;
    memory->grant++;
    for (int i = 0; i < count; i++) {
        struct copy *copy = claims[i].datum->copies[place];
        if (copy)
            touch(memory, copy);
        complete &= copy && copy->is_valid;
    }

    sluice_status status = SLUICE_OK;
    for (int i = 0; !complete && !status && i < count; i++)
        status = claims[i].reads ? fetch(memory, claims[i].datum, place)
                                 : reserve(memory, claims[i].datum, place);
    return status;
}

static int64_t bytes_claimed(int place, const struct claim claims[], int count)
{
    int64_t bytes = 0;
    for (int i = 0; i < count; i++) {
        const struct copy *copy = claims[i].datum->copies[place];
        bool takes_room = !copy || !copy_is_array(copy);
        for (int earlier = 0; earlier < i; earlier++)
            takes_room &= claims[earlier].datum != claims[i].datum;
        if (takes_room)
            bytes += round_up(tile_bytes(&claims[i].datum->shape), BLOCK_ALIGNMENT);
    }
    return bytes;
}

/* The claims' own copies may lie so that the rest fits nowhere: clear the tier and start again. */
static sluice_status grant_afresh(struct memory *memory, int place, struct claim claims[],
                                  int count)
{
    struct tier *tier = memory_tier(memory, place);
    const int64_t needed = bytes_claimed(place, claims, count);
    if (needed > tier->budget)
        return sluice_fail(SLUICE_ENOMEM,
                           "its tiles need %" PRId64 " bytes at once, and %s has room for %" PRId64
                           "; raise %s-memory, or use smaller tiles",
                           needed, place == HOST ? "the host" : "its GPU", tier->budget,
                           place == HOST ? "host" : "gpu");

    memory->grant++;
    for (struct copy *victim; (victim = next_victim(memory, tier));) {
        const sluice_status status = evict(memory, victim);
        if (status)
            return status;
    }
    tier_merge(tier);
    return try_grant(memory, place, claims, count);
}

static void make_the_only_value(struct memory *memory, struct copy *copy)
{
    struct datum *datum = copy->datum;
    for (int place = HOST; place < memory->gpu_count; place++) {
        struct copy *stale = datum->copies[place];
        if (!stale || stale == copy)
            continue;
        if (copy_is_array(stale))
            stale->is_valid = false;
        else
            copy_release(memory, stale);
    }
    datum->is_written = copy->is_valid = true;
    touch(memory, copy);
}

sluice_status grant(struct memory *memory, int place, struct claim claims[], int count)
{
    sluice_status status = try_grant(memory, place, claims, count);
    if (status)
        status = grant_afresh(memory, place, claims, count);
    for (int i = 0; !status && i < count; i++) {
        claims[i].copy = claims[i].datum->copies[place];
        if (claims[i].writes)
            make_the_only_value(memory, claims[i].copy);
    }
    return status;
}

static bool has_gaps(const struct copy *copy)
{
    const sluice_tile *view = &copy->view;
    return copy_is_array(copy) && (view->part || (view->ld != view->rows && view->cols > 1));
}

sluice_status grant_message(struct memory *memory, struct claim *claim)
{
    struct copy *array = claim->datum->copies[HOST];
    if (!array || !has_gaps(array))
        return grant(memory, HOST, claim, 1);

    struct copy *buffer = NULL;
    memory->grant++;
    sluice_status status = allocate(memory, HOST, &claim->datum->shape, &buffer);
    if (!status)
        status = grant(memory, HOST, claim, 1);
    if (!status && claim->reads)
        status = move_plan(memory, array, buffer);
    if (status && buffer)
        copy_release(memory, buffer);
    claim->copy = status ? NULL : buffer;
    return status;
}

void grant_message_end(struct memory *memory, const struct claim *claim)
{
    if (claim->copy->datum)
        return;
    if (claim->writes) /* within the host, planning cannot fail */
        move_plan(memory, claim->copy, claim->datum->copies[HOST]);
    copy_release(memory, claim->copy);
}

sluice_status datum_write_back(struct memory *memory, struct datum *datum)
{
    if (!datum->backing || !datum->backing->is_array)
        return SLUICE_OK;
    memory->grant++;
    return fetch(memory, datum, datum->backing->array_place);
}

void datum_demote(struct memory *memory, struct datum *datum, int place)
{
    for (int other = HOST; other < memory->gpu_count; other++) {
        struct copy *copy = datum->copies[other];
        if (other != place && copy && !list_is_empty(&copy->link)) {
            list_remove(&copy->link);
            list_insert_after(&copy->tier->evictable, &copy->link);
        }
    }
}
