#include "memory/cache.h"

#include "base/number.h"
#include "base/settings.h"
#include "base/status.h"
#include "memory/future.h"
#include "memory/move.h"
#include "memory/rest.h"
#include "memory/spill.h"

enum {
    LEAD_SHARE = 8,       /* the least lead is the budget over this */
    STEPS_IN_TRANSIT = 4, /* beside those that run: one on its way in, one out, and their slack */
    STEPS_IN_A_MEAN = 32
};

/* These recurse down the tiers: a GPU's eviction or fetch may need host memory, and so evict. */

static bool has_array(const struct datum *datum)
{
    return datum->backing && datum->backing->is_array;
}

static bool is_the_only_value(const struct memory *memory, const struct copy *copy)
{
    const struct datum *datum = copy->datum;
    for (int place = DISK; place < memory->gpu_count; place++)
        if (place != copy->place && datum_is_valid_at(datum, place))
            return false;
    return copy->is_valid && datum->is_written;
}

/* For a copy that only passes a value on, and so needs no shield once its move is queued. */
static sluice_status fetch_unshielded(struct memory *memory, struct datum *datum, int place)
{
    const bool is_new = !datum->copies[place];
    const sluice_status status = cache_fetch(memory, datum, place);
    if (is_new && place != DISK && datum->copies[place])
        future_rank(datum->copies[place]);
    return status;
}

static sluice_status evict(struct memory *memory, struct copy *copy)
{
    struct datum *datum = copy->datum;
    sluice_status status = SLUICE_OK;
    if (is_the_only_value(memory, copy)) {
        const int below = copy->place == HOST ? DISK : HOST;
        status = fetch_unshielded(memory, datum,
                                  has_array(datum) ? backing_slot(datum->backing) : below);
    }
    if (!status)
        copy_release(memory, copy);
    return status;
}

static bool needs_no_new_space(const void *memory, const struct copy *copy)
{
    return copy->datum->copies[DISK] || has_array(copy->datum) || !is_the_only_value(memory, copy);
}

/* Without room in the file, the host still goes on for as long as it has copies that need none. */
static sluice_status evict_or_another(struct memory *memory, struct copy *victim)
{
    const bool may_spill = victim->place == HOST;
    const struct victims *victims = &victim->tier->victims;
    if (!may_spill || !memory->is_disk_full) {
        const sluice_status status = evict(memory, victim);
        if (!may_spill || status != SLUICE_EIO)
            return status;
    }
    struct copy *another = victims_find(victims, needs_no_new_space, memory);
    return evict(memory, another ? another : victim);
}

static sluice_status fail_full(struct memory *memory, int place, int64_t bytes)
{
    if (place != HOST)
        return sluice_fail(SLUICE_ENOMEM, "GPU %d has no room for a tile of %s", place,
                           size_text(bytes).text);
    return sluice_fail(SLUICE_ENOMEM,
                       "this rank's %s of host memory has no room for a tile of %s; raise "
                       "host-memory, or use smaller tiles",
                       size_text(memory->host_budget).text, size_text(bytes).text);
}

/* The file has no tier below it, so it grows instead of evicting. */
static sluice_status allocate_in_file(struct memory *memory, const sluice_tile *shape,
                                      struct copy **out)
{
    if ((*out = copy_create(&memory->file, DISK, shape)))
        return SLUICE_OK;
    if (memory->file.lacked_record)
        return fail_memory("a tile's record");
    const sluice_status status = spill_grow(memory, tile_bytes(shape));
    if (status)
        return status;
    *out = copy_create(&memory->file, DISK, shape);
    return *out ? SLUICE_OK : fail_memory("a tile's record");
}

sluice_status cache_allocate(struct memory *memory, int place, const sluice_tile *shape,
                             struct copy **out)
{
    if (place == DISK)
        return allocate_in_file(memory, shape, out);
    rest_wake(memory, place);
    struct tier *tier = memory_tier(memory, place);
    sluice_status status = SLUICE_OK;
    while (!status && !(*out = copy_create(tier, place, shape))) {
        if (tier->lacked_record)
            return fail_memory("a tile's record");
        struct copy *victim = victims_first(&tier->victims);
        memory->is_tight = tier->is_full = true;
        status =
            victim ? evict_or_another(memory, victim) : fail_full(memory, place, tile_bytes(shape));
    }
    return status;
}

sluice_status cache_reserve(struct memory *memory, struct datum *datum, int place)
{
    if (datum->copies[place])
        return SLUICE_OK;
    struct copy *copy = NULL;
    const sluice_status status = cache_allocate(memory, place, &datum->shape, &copy);
    if (copy) {
        copy->datum = datum;
        datum->copies[place] = copy;
    }
    return status;
}

/* A GPU that holds the value and can send it straight to `place`; else the tier next to it. */
static int nearest_source(struct memory *memory, const struct datum *datum, int place)
{
    if (place == DISK)
        return HOST;
    struct device *device = place == HOST ? NULL : memory->gpus[place]->device;
    for (int gpu = 0; gpu < memory->gpu_count; gpu++)
        if (datum_is_valid_at(datum, gpu) &&
            (!device || device->ops->reaches(device, memory->gpus[gpu]->device)))
            return gpu;
    return device ? HOST : DISK;
}

/* An array with a layout reaches its own memory and the host; one in the host reaches all GPUs. */
static int choose_source(struct memory *memory, const struct datum *datum, int place)
{
    const struct copy *array = datum_laid_out_array(datum);
    if (!array)
        return nearest_source(memory, datum, place);
    if (place == LAID_OUT && datum_is_valid_at(datum, array->place))
        return array->place;
    if (place == LAID_OUT)
        return array->place == HOST ? nearest_source(memory, datum, HOST) : HOST;

    if (array->is_valid && array->place == place)
        return LAID_OUT;
    const int nearest = nearest_source(memory, datum, place);
    return nearest == HOST && array->is_valid && array->place == HOST ? LAID_OUT : nearest;
}

sluice_status cache_fetch(struct memory *memory, struct datum *datum, int place)
{
    sluice_status status = cache_reserve(memory, datum, place);
    struct copy *copy = datum->copies[place];
    if (!copy || copy->is_valid)
        return status;

    const int source = choose_source(memory, datum, place);
    if (source == DISK && !datum_is_valid_at(datum, DISK)) {
        static const struct backing zeros;
        move_plan_fill(memory, datum->backing ? datum->backing : &zeros, copy);
    } else {
        if (source == HOST)
            status = fetch_unshielded(memory, datum, HOST);
        if (!status)
            status = move_plan(memory, datum->copies[source], copy);
    }
    copy->is_valid = !status;
    return status;
}

sluice_status cache_evict_down_to(struct memory *memory, int place, int64_t bytes)
{
    struct tier *tier = memory_tier(memory, place);
    sluice_status status = SLUICE_OK;
    while (!status && tier_live(tier) > bytes && victims_first(&tier->victims))
        status = evict_or_another(memory, victims_first(&tier->victims));
    return status;
}

/* Tasks that each bring much new data need a longer lead, so that all of a pipeline fits. */
static int64_t lead_of(const struct memory *memory, const struct tier *tier, int place)
{
    const int steps =
        STEPS_IN_TRANSIT + (place == HOST && !memory->gpu_count ? memory->workers : 1);
    return clamp64((int64_t)(steps * tier->taken_a_step), tier->budget / LEAD_SHARE,
                   tier->budget / 2);
}

/* The GPUs go first, since they evict to the host. */
void cache_keep_lead(struct memory *memory)
{
    for (int place = memory->gpu_count - 1; place >= HOST; place--) {
        struct tier *tier = memory_tier(memory, place);
        const int64_t taken = min64(tier->taken, tier->budget / LEAD_SHARE);
        tier->taken = 0;
        /* Each GPU sees only its share of the steps. */
        tier->taken_a_step +=
            ((double)(taken * (place == HOST ? 1 : memory->gpu_count)) - tier->taken_a_step) /
            STEPS_IN_A_MEAN;
        /* What cannot be evicted now fails the step that really needs the room. */
        if (tier->is_full && taken && !memory->is_disk_full)
            cache_evict_down_to(memory, place, tier->budget - lead_of(memory, tier, place));
    }
}

/* A little more is lost between blocks, and to tiles whose last use is not yet known to be so. */
int64_t cache_usable_bytes(int64_t budget)
{
    return budget - budget / LEAD_SHARE - budget / 64;
}

sluice_status cache_write_back(struct memory *memory, struct datum *datum)
{
    return has_array(datum) ? cache_fetch(memory, datum, backing_slot(datum->backing)) : SLUICE_OK;
}
