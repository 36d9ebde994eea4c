#include "memory/pinning.h"

#include "base/number.h"
#include "base/settings.h"

#include <unistd.h>

/* A small budget has several chunks too, so that little is pinned in vain. */
enum { LEAST_CHUNKS = 8 };
#define LARGEST_CHUNK (256 * MIB)

static int64_t chunk_for(int64_t budget, int64_t page)
{
    int64_t chunk = page;
    while (chunk < LARGEST_CHUNK && 2 * chunk * LEAST_CHUNKS <= budget)
        chunk *= 2;
    return chunk;
}

void pinning_extend(struct memory *memory, int64_t bytes)
{
    struct pinning *pinned = &memory->pinned;
    struct device *device = memory->gpus[0]->device;
    const int64_t page = sysconf(_SC_PAGESIZE);
    const int64_t budget = memory->host.budget;
    const int64_t before = pinned->bytes;
    if (!pinned->chunk)
        pinned->chunk = chunk_for(budget, page);

    while (!pinned->is_refused && pinned->bytes < min64(bytes, budget)) {
        const int64_t chunk = min64(pinned->chunk, round_up(budget, page) - pinned->bytes);
        if (device->ops->pin(device, memory->host.base + pinned->bytes, chunk) == SLUICE_OK) {
            pinned->bytes += chunk;
        } else {
            pinned->is_refused = true;
            facts_add(memory->facts, "memory",
                      "tiles beyond the first %s of host memory reach a GPU through staging: %s",
                      size_text(pinned->bytes).text, sluice_error_message());
        }
    }
    if (pinned->bytes > before)
        facts_add(memory->facts, "memory", "%s%s of host memory is pinned for tiles that stream",
                  size_text(pinned->bytes - before).text, before ? " more" : "");
}

void pinning_end(struct memory *memory)
{
    for (int64_t at = 0; at < memory->pinned.bytes; at += memory->pinned.chunk) {
        struct device *device = memory->gpus[0]->device;
        device->ops->unpin(device, memory->host.base + at);
    }
    memory->pinned.bytes = 0;
}

bool pinning_covers(const struct memory *memory, const struct copy *copy)
{
    return copy->tier == &memory->host
               ? copy->offset + tile_bytes(&copy->view) <= memory->pinned.bytes
               : copy->is_pinned;
}

/* The bytes from `offset` of the run `run` that come before the next edge between chunks. */
static int64_t room_at(const struct memory *memory, const struct device_copy *copy, int64_t run,
                       int64_t offset)
{
    const char *start = copy->to_device ? (const char *)copy->from + run * copy->from_pitch
                                        : (const char *)copy->to + run * copy->to_pitch;
    return memory->pinned.chunk - (start + offset - memory->host.base) % memory->pinned.chunk;
}

sluice_status pinning_issue(const struct memory *memory, struct device *device, int lane,
                            struct device_copy copy)
{
    if (copy.to_pitch == copy.width && copy.from_pitch == copy.width) {
        copy.to_pitch = copy.from_pitch = copy.width *= copy.height;
        copy.height = 1;
    }
    const int64_t host_pitch = copy.to_device ? copy.from_pitch : copy.to_pitch;

    sluice_status status = SLUICE_OK;
    for (int64_t run = 0, offset = 0; !status && run < copy.height;) {
        const int64_t room = room_at(memory, &copy, run, offset);
        struct device_copy piece = copy;
        piece.to = (char *)copy.to + run * copy.to_pitch + offset;
        piece.from = (const char *)copy.from + run * copy.from_pitch + offset;
        piece.width = min64(copy.width - offset, room);
        piece.height = piece.width < copy.width
                           ? 1
                           : min64(copy.height - run, 1 + (room - copy.width) / host_pitch);
        status = device->ops->copy(device, lane, &piece);
        offset = (offset + piece.width) % copy.width;
        run += offset ? 0 : piece.height;
    }
    return status;
}
