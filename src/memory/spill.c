#include "memory/spill.h"

#include "base/number.h"
#include "base/settings.h"
#include "base/status.h"

void spill_init(struct memory *memory)
{
    tier_init(&memory->file, memory->timeline, NULL, 0);
    memory->file.direct_from = 0;
}

static sluice_status grow_to(struct memory *memory, int64_t bytes)
{
    bytes = round_up(bytes, DISK_ALIGNMENT);
    sluice_status status = memory->timeline->start_disk(memory->timeline);
    if (!status)
        status = memory->disk->ops->resize(memory->disk, bytes);
    if (status)
        return sluice_fail(status, "the data does not fit in %s of host memory, and %s",
                           size_text(memory->host_budget).text, sluice_error_message());

    if (!memory->peak_file_bytes)
        facts_add(memory->facts, "notice",
                  "the data does not fit in %s of host memory, so it spills to %s",
                  size_text(memory->host_budget).text, memory->disk->folder);
    memory->file.budget = bytes;
    memory->peak_file_bytes = max64(memory->peak_file_bytes, bytes);
    return SLUICE_OK;
}

/* In steps, so that the file has few pieces; but a disk that is nearly full is used up too. */
sluice_status spill_grow(struct memory *memory, int64_t bytes)
{
    const int64_t size = memory->file.budget;
    if (size / 16 > bytes && grow_to(memory, size + size / 16) == SLUICE_OK)
        return SLUICE_OK;
    const sluice_status status = grow_to(memory, size + bytes);
    memory->is_disk_full = status != SLUICE_OK;
    return status;
}

static bool is_reserved_too_large(const struct memory *memory)
{
    return memory->reserved.bytes > memory->host.budget;
}

void spill_shrink(struct memory *memory)
{
    if (!memory->file.budget || tier_live(&memory->file) || is_reserved_too_large(memory) ||
        memory->disk->ops->resize(memory->disk, 0))
        return;
    tier_destroy(&memory->file);
    spill_init(memory);
}

/* A tile keeps its place in the file while it is in memory, so the file must hold them all. */
sluice_status spill_reserve(struct memory *memory, struct footprint data)
{
    struct footprint *all = &memory->reserved;
    all->tiles += data.tiles;
    all->bytes += data.bytes;
    const int64_t needed = all->bytes + all->tiles * DISK_ALIGNMENT;
    if (!is_reserved_too_large(memory) || needed <= memory->file.budget)
        return SLUICE_OK;

    const sluice_status status = grow_to(memory, needed);
    if (status)
        spill_unreserve(memory, data);
    return status;
}

void spill_unreserve(struct memory *memory, struct footprint data)
{
    memory->reserved.tiles -= data.tiles;
    memory->reserved.bytes -= data.bytes;
}
