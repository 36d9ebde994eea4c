#include "memory/move.h"

#include "base/number.h"
#include "base/status.h"

#include <string.h>

/* A staging buffer holds this many pieces, so that packing and copying overlap. */
enum { STAGING_PIECES = 16 };

static void queue(struct memory *memory, struct copy *from, struct copy *to,
                  const sluice_tile *region)
{
    struct move move = {.from = from, .to = to, .region = *region};
    move.is_download = to->place == HOST;
    move.place = move.is_download ? from->place : to->place;
    /* Only the caller's array has another triangle to spare; a GPU may read it, but not write. */
    if (!copy_is_array(to) && !(copy_is_array(from) && move.place == HOST))
        move.region.part = SLUICE_FULL;
    memory->timeline->move(memory->timeline, &move);
}

static sluice_status plan_staged(struct memory *memory, struct copy *from, struct copy *to,
                                 struct tier *staging)
{
    const sluice_tile *whole = &to->view;
    const int64_t piece_bytes = max64(staging->budget / STAGING_PIECES, BLOCK_ALIGNMENT);
    const int64_t elements = piece_bytes / (int64_t)sluice_type_size(whole->type);
    const int64_t rows = min64(whole->rows, elements);
    const int64_t cols = elements / rows;

    for (int64_t col = 0; col < whole->cols; col += cols) {
        for (int64_t row = 0; row < whole->rows; row += rows) {
            sluice_tile piece = *whole;
            piece.first_row += row;
            piece.first_col += col;
            piece.rows = min64(rows, whole->rows - row);
            piece.cols = min64(cols, whole->cols - col);

            struct copy *buffer = copy_create(staging, HOST, &piece);
            if (!buffer)
                return fail_memory("a staging buffer's record");
            queue(memory, from, buffer, &piece);
            queue(memory, buffer, to, &piece);
            copy_release(memory, buffer);
        }
    }
    return SLUICE_OK;
}

sluice_status move_plan(struct memory *memory, struct copy *from, struct copy *to)
{
    if (to->place == DISK) {
        memory->bytes_to_file += tile_bytes(&to->view);
    } else if (from->place == DISK) {
        memory->bytes_from_file += tile_bytes(&to->view);
    } else if (from->place == HOST && to->place != HOST) {
        memory->bytes_to_gpu += tile_bytes(&to->view);
        if (!from->is_pinned)
            return plan_staged(memory, from, to, &memory->gpus[to->place]->upload);
    } else if (from->place != HOST && to->place == HOST) {
        memory->bytes_from_gpu += tile_bytes(&to->view);
        if (!to->is_pinned)
            return plan_staged(memory, from, to, &memory->gpus[from->place]->download);
    } else if (from->place != HOST) {
        memory->bytes_between_gpus += tile_bytes(&to->view);
    }
    queue(memory, from, to, &to->view);
    return SLUICE_OK;
}

void move_plan_fill(struct memory *memory, const struct backing *backing, struct copy *to)
{
    const struct move move = {.to = to,
                              .region = to->view,
                              .fill = backing->fill,
                              .fill_context = backing->fill_context,
                              .place = HOST};
    memory->timeline->move(memory->timeline, &move);
}

/* A run of rows in one column, in the coordinates of the whole. */
struct span {
    int64_t row, col, rows;
};

static char *address(const struct copy *copy, struct span span)
{
    const sluice_tile *view = &copy->view;
    const int64_t index = span.row - view->first_row + (span.col - view->first_col) * view->ld;
    return (char *)view->data + index * (int64_t)sluice_type_size(view->type);
}

static struct span column_of(const sluice_tile *region, int64_t index)
{
    const int64_t col = region->first_col + index;
    int64_t first = region->first_row;
    int64_t end = first + region->rows;
    if (region->part == SLUICE_LOWER)
        first = clamp64(col, first, end);
    else if (region->part == SLUICE_UPPER)
        end = clamp64(col + 1, first, end);
    return (struct span){first, col, end - first};
}

sluice_status move_run_on_core(const struct move *move)
{
    const sluice_tile *to = &move->to->view;
    if (move->fill)
        return move->fill(move->fill_context, to);
    if (!move->from || (move->region.part && !copy_is_array(move->to)))
        memset(to->data, 0, (size_t)tile_bytes(to));

    for (int64_t col = 0; move->from && col < move->region.cols; col++) {
        const struct span span = column_of(&move->region, col);
        memcpy(address(move->to, span), address(move->from, span),
               (size_t)span.rows * sluice_type_size(to->type));
    }
    return SLUICE_OK;
}

/* A block that is aligned for direct I/O owns the rest of its last page, which moves too. */
sluice_status move_run_on_disk(struct disk *disk, const struct move *move)
{
    const struct copy *host = move->is_download ? move->to : move->from;
    const int64_t exact = tile_bytes(&host->view);
    const int64_t bytes = round_up(exact, tier_alignment(host->tier, exact));
    return move->is_download ? disk->ops->read(disk, host->view.data, bytes, move->from->offset)
                             : disk->ops->write(disk, host->view.data, bytes, move->to->offset);
}

static struct device *device_of(const struct memory *memory, const struct copy *copy)
{
    return copy->place == HOST ? NULL : memory->gpus[copy->place]->device;
}

sluice_status move_issue(const struct memory *memory, const struct move *move, int lane)
{
    struct device *device = memory->gpus[move->place]->device;
    const int64_t size = (int64_t)sluice_type_size(move->region.type);
    const int64_t cols_at_once = move->region.part ? 1 : move->region.cols;

    sluice_status status = SLUICE_OK;
    for (int64_t col = 0; !status && col < move->region.cols; col += cols_at_once) {
        const struct span span = column_of(&move->region, col);
        const struct device_copy copy = {.to = address(move->to, span),
                                         .from = address(move->from, span),
                                         .to_device = device_of(memory, move->to),
                                         .from_device = device_of(memory, move->from),
                                         .to_pitch = move->to->view.ld * size,
                                         .from_pitch = move->from->view.ld * size,
                                         .width = span.rows * size,
                                         .height = cols_at_once};
        if (span.rows)
            status = device->ops->copy(device, lane, &copy);
    }
    return status;
}
