#include "memory/move.h"

#include "base/number.h"
#include "base/status.h"
#include "memory/pinning.h"

#include <string.h>

/* A staging buffer holds this many pieces, so that packing and copying overlap. */
enum { STAGING_PIECES = 16 };

/* The side of the squares on a triangle's diagonal that are staged although it is pinned. */
enum { STAIR = 128 };

static struct move move_between(struct copy *from, struct copy *to, const sluice_tile *region)
{
    struct move move = {.from = from, .to = to, .region = *region};
    move.is_download = to->place == HOST;
    move.place = move.is_download ? from->place : to->place;
    return move;
}

static const struct scattered unscattered;

static void queue(struct memory *memory, struct copy *from, struct copy *to,
                  const struct scattered *scattered, const sluice_tile *region, bool is_piece)
{
    struct move move = move_between(from, to, region);
    move.is_piece = is_piece;
    if (scattered->copy == from || scattered->copy == to)
        move.scattered = *scattered;
    /* Only the caller's array has another triangle to spare; a GPU may read it, but not write. */
    if (!copy_is_array(to) && !(copy_is_array(from) && move.place == HOST))
        move.region.part = SLUICE_FULL;
    memory->timeline->move(memory->timeline, &move);
}

/* Returns false if there is no memory for a record. */
static bool plan_staged(struct memory *memory, struct copy *from, struct copy *to,
                        const struct scattered *scattered, const sluice_tile *whole)
{
    struct tier *staging =
        to->place == HOST ? &memory->gpus[from->place]->download : &memory->gpus[to->place]->upload;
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
                return false;
            queue(memory, from, buffer, scattered, &piece, false);
            queue(memory, buffer, to, scattered, &piece, true);
            copy_release(memory, buffer);
        }
    }
    return true;
}

/* A copy engine moves rectangles, so the cores cut what it cannot: the edge of the triangle. */
static bool plan_stairs(struct memory *memory, struct copy *from, struct copy *to)
{
    const sluice_tile *whole = &to->view;
    struct move stairs = move_between(from, to, whole);
    stairs.is_piece = stairs.is_stairs = true;
    if (whole->cols > STAIR)
        memory->timeline->move(memory->timeline, &stairs);

    bool is_planned = true;
    for (int64_t at = 0; is_planned && at < whole->cols; at += STAIR) {
        sluice_tile square = *whole;
        square.first_row += at;
        square.first_col += at;
        square.rows = square.cols = min64(STAIR, whole->cols - at);
        is_planned = plan_staged(memory, from, to, &unscattered, &square);
    }
    return is_planned;
}

static int64_t *counter_for(struct memory *memory, int from, int to)
{
    if (from == DISK || to == DISK)
        return to == DISK ? &memory->bytes_to_file : &memory->bytes_from_file;
    if (from == HOST || to == HOST)
        return to == HOST ? &memory->bytes_from_gpu : &memory->bytes_to_gpu;
    return &memory->bytes_between_gpus;
}

/* The squares on the diagonal move whole, and half of the rest. */
static int64_t bytes_in_stairs(const sluice_tile *tile)
{
    const int64_t squares =
        tile->cols / STAIR * STAIR * STAIR + (tile->cols % STAIR) * (tile->cols % STAIR);
    return (tile_bytes(tile) + squares * (int64_t)sluice_type_size(tile->type)) / 2;
}

/* What is packed crosses the bus through staging, where a core or a kernel puts or finds it. */
static sluice_status plan(struct memory *memory, struct copy *from, struct copy *to,
                          const struct scattered *scattered)
{
    const struct copy *host = from->place == HOST ? from : to;
    const bool crosses_bus = host->place == HOST && max64(from->place, to->place) > HOST;
    const bool is_direct = pinning_covers(memory, host) && !scattered->layout;
    const bool in_stairs = crosses_bus && is_direct && copy_is_array(host) && host->view.part;
    if (from->place != to->place)
        *counter_for(memory, from->place, to->place) +=
            in_stairs ? bytes_in_stairs(&to->view) : tile_bytes(&to->view);

    if (!in_stairs && (!crosses_bus || is_direct)) {
        queue(memory, from, to, scattered, &to->view, false);
        return SLUICE_OK;
    }
    memory->timeline->seal(memory->timeline, to);
    const bool is_planned = in_stairs ? plan_stairs(memory, from, to)
                                      : plan_staged(memory, from, to, scattered, &to->view);
    memory->timeline->seal(memory->timeline, to); /* it may run tasks, which clear a message */
    return is_planned ? SLUICE_OK : fail_memory("a staging buffer's record");
}

sluice_status move_plan(struct memory *memory, struct copy *from, struct copy *to)
{
    const struct copy *array = copy_is_laid_out(from) ? from : to;
    if (!copy_is_laid_out(array))
        return plan(memory, from, to, &unscattered);
    const struct backing *backing = array->datum->backing;
    return plan(memory, from, to, &(struct scattered){array, backing->layout, backing->array});
}

sluice_status move_plan_face(struct memory *memory, struct copy *from, sluice_layout *layout,
                             struct copy *to)
{
    return plan(memory, from, to, &(struct scattered){from, layout, from->view.data});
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

/* The rows beside the square on the diagonal that starts in column `index`. */
static struct span stair_of(const sluice_tile *region, int64_t index, int64_t side)
{
    const int64_t col = region->first_col + index;
    return region->part == SLUICE_LOWER
               ? (struct span){col + side, col, region->rows - index - side}
               : (struct span){region->first_row, col, index};
}

/* Whether the region's columns follow each other at both ends. */
static bool is_one_range(const struct move *move)
{
    const sluice_tile *region = &move->region;
    return !region->part && move->from->view.ld == region->rows &&
           move->to->view.ld == region->rows;
}

int64_t move_count_packs(const struct move *move)
{
    return is_one_range(move) ? 1 : move->region.cols;
}

struct device_pack move_pack(const struct move *move, int64_t index)
{
    const struct scattered *scattered = &move->scattered;
    const bool unpacks = scattered->copy == move->to;
    const struct span span = column_of(&move->region, index);
    const int64_t elements = span.rows * (is_one_range(move) ? move->region.cols : 1);
    return (struct device_pack){.items = sluice_items_at(scattered->base, 1, scattered->layout),
                                .first = address(scattered->copy, span) - (char *)scattered->base,
                                .bytes = elements * (int64_t)sluice_type_size(move->region.type),
                                .packed = address(unpacks ? move->from : move->to, span),
                                .unpacks = unpacks};
}

sluice_status device_pack_on_host(const struct device_pack *pack)
{
    return pack->unpacks ? sluice_unpack(pack->items, pack->first, pack->bytes, pack->packed)
                         : sluice_pack(pack->items, pack->first, pack->bytes, pack->packed);
}

static sluice_status pack_on_core(const struct move *move)
{
    sluice_status status = SLUICE_OK;
    for (int64_t index = 0; !status && index < move_count_packs(move); index++) {
        const struct device_pack pack = move_pack(move, index);
        if (pack.bytes)
            status = device_pack_on_host(&pack);
    }
    return status;
}

sluice_status move_run_on_core(const struct move *move)
{
    const sluice_tile *to = &move->to->view;
    if (move->fill)
        return move->fill(move->fill_context, to);
    if (!move->from || (move->region.part && !copy_is_array(move->to)))
        memset(to->data, 0, (size_t)tile_bytes(to));
    if (!move->from)
        return SLUICE_OK;
    if (move->scattered.layout)
        return pack_on_core(move);

    for (int64_t col = 0; col < move->region.cols; col++) {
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
    const int64_t step = move->is_stairs ? STAIR : move->region.part ? 1 : move->region.cols;
    const bool uses_arena = move->from->tier == &memory->host || move->to->tier == &memory->host;

    sluice_status status = SLUICE_OK;
    for (int64_t col = 0; !status && col < move->region.cols; col += step) {
        const int64_t cols = min64(step, move->region.cols - col);
        const struct span span =
            move->is_stairs ? stair_of(&move->region, col, cols) : column_of(&move->region, col);
        const struct device_copy copy = {.to = address(move->to, span),
                                         .from = address(move->from, span),
                                         .to_device = device_of(memory, move->to),
                                         .from_device = device_of(memory, move->from),
                                         .to_pitch = move->to->view.ld * size,
                                         .from_pitch = move->from->view.ld * size,
                                         .width = span.rows * size,
                                         .height = cols};
        if (span.rows)
            status = uses_arena ? pinning_issue(memory, device, lane, copy)
                                : device->ops->copy(device, lane, &copy);
    }
    return status;
}
