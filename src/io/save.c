/*
 * Saving a matrix. Tasks on rank 0 write the tiles into a column-major array in a file: the .npy
 * file itself, or a scratch file that is then exported in the order that the format needs.
 */
#include <sluice/io.h>

#include "base/number.h"
#include "base/scratch.h"
#include "base/status.h"
#include "flow/services.h"
#include "io/bytes.h"
#include "io/export.h"
#include "io/formats.h"

#include <stdio.h>
#include <unistd.h>

/* Tiles can arrive faster than they are written, so rank 0 is sent only this much at a time. */
enum { BATCH_BYTES = 32 * 1024 * 1024 };

struct saving {
    struct target target;
    struct array array;
    sluice_part part;
    int scratch_fd;
    char scratch_name[MESSAGE_CAPACITY];
};

struct store_order {
    const struct saving *saving; /* meaningful on rank 0 only */
};

static sluice_status store_tile(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct saving *saving = ((const struct store_order *)value)->saving;
    return array_write(&saving->array, &tiles[0], saving->part);
}

static const sluice_kernel store_kernel = {.name = "save", .cpu = store_tile};

static int first_rank(void *context, int64_t i, int64_t j)
{
    (void)context, (void)i, (void)j;
    return 0;
}

static bool tile_exists(const sluice_matrix_spec *spec, int64_t i, int64_t j)
{
    const int64_t row = i * spec->tile_rows, col = j * spec->tile_cols;
    if (spec->part == SLUICE_LOWER)
        return min64(row + spec->tile_rows, spec->rows) > col;
    return spec->part == SLUICE_FULL || min64(col + spec->tile_cols, spec->cols) > row;
}

/* Bring every tile to rank 0's array. All get the same status. */
static sluice_status collect(sluice_flow *flow, sluice_data *matrix, const struct saving *saving)
{
    const sluice_matrix_spec *spec = sluice_matrix_describe(matrix);
    const sluice_matrix_spec desk_spec = {
        .type = SLUICE_BYTE, .rows = 1, .cols = 1, .owner = first_rank, .prefer_cores = true};
    const sluice_range all = sluice_all(matrix);
    const struct store_order order = {saving};
    const int64_t tile_bytes = min64(spec->tile_rows, spec->rows) *
                               min64(spec->tile_cols, spec->cols) *
                               (int64_t)sluice_type_size(spec->type);

    sluice_data *desk = NULL; /* a tile of rank 0, at which the tasks run */
    sluice_status status = flow_agree(flow, sluice_matrix_create(flow, &desk_spec, &desk));
    int64_t pending = 0;
    for (int64_t j = 0; !status && j < all.end_j; j++) {
        for (int64_t i = 0; !status && i < all.end_i; i++) {
            if (!tile_exists(spec, i, j))
                continue;
            sluice_submit(flow, &store_kernel, SLUICE_READ(matrix, i, j), SLUICE_AT(desk, 0, 0),
                          SLUICE_VALUE(order));
            sluice_retire(flow, sluice_tiles(matrix, i, i + 1, j, j + 1));
            pending += tile_bytes;
            if (pending >= BATCH_BYTES) {
                status = sluice_wait(flow);
                pending = 0;
            }
        }
    }
    sluice_data_destroy(desk);
    return status ? status : sluice_wait(flow);
}

static bool needs_export(const struct target *target)
{
    return target->format != FORMAT_NPY || target->gzipped || target->is_stream;
}

/* Open the files, but not a stream: a FIFO's reader would take even a check for the output. */
static sluice_status open_files(struct saving *saving, const char *path, const char *scratch)
{
    struct target *target = &saving->target;
    sluice_status status = target_plan(target, path);
    if (!status && !target->is_stream)
        status = target_open(target);
    if (!status && needs_export(target))
        status = scratch_open(scratch, &saving->scratch_fd);
    snprintf(saving->scratch_name, sizeof saving->scratch_name,
             "a copy of %s in the scratch folder %s", target->name, scratch);
    return status;
}

/* Start the array as zeros, which stay outside a triangle. */
static sluice_status start_array(struct saving *saving, const sluice_matrix_spec *spec,
                                 unsigned flags)
{
    const bool staged = needs_export(&saving->target);
    struct array *array = &saving->array;
    saving->part = spec->part;
    *array = (struct array){
        .name = staged ? saving->scratch_name : saving->target.name,
        .fd = staged ? saving->scratch_fd : saving->target.fd,
        .offset = NPY_HEADER_BYTES,
        .rows = spec->rows,
        .cols = spec->cols,
        .element = element_of(spec->type),
        .is_vector = (flags & SLUICE_SAVE_VECTOR) && spec->cols == 1,
    };

    char header[NPY_HEADER_BYTES + 1];
    npy_print_header(array, header);
    if (write_at(array->fd, header, NPY_HEADER_BYTES, 0) ||
        ftruncate(array->fd, array->offset + array_bytes(array)))
        return fail_errno(SLUICE_EIO, "cannot write %s", array->name);
    return SLUICE_OK;
}

static sluice_status finish(struct saving *saving)
{
    struct target *target = &saving->target;
    sluice_status status = target->is_stream ? target_open(target) : SLUICE_OK;
    if (!status && needs_export(target))
        status = array_export(&saving->array, target);
    return status ? status : target_commit(target);
}

static sluice_status check_arguments(const sluice_matrix_spec *spec, const char *path,
                                     unsigned flags)
{
    if (!path)
        return sluice_fail(SLUICE_EINVAL, "sluice_matrix_save: the path is NULL");
    if (flags & ~(unsigned)(SLUICE_SAVE_VECTOR | SLUICE_SAVE_CHECK))
        return sluice_fail(SLUICE_EINVAL, "sluice_matrix_save: unknown flags in %#x", flags);
    if (spec ? !element_of(spec->type).kind : !(flags & SLUICE_SAVE_CHECK))
        return sluice_fail(SLUICE_EINVAL, "cannot write %s: the data is no real or complex matrix",
                           path);
    return SLUICE_OK;
}

sluice_status sluice_matrix_save(sluice_flow *flow, sluice_data *matrix, const char *path,
                                 unsigned flags)
{
    if (!flow)
        return sluice_fail(SLUICE_EINVAL, "sluice_matrix_save: the flow is NULL");
    const sluice_matrix_spec *spec = matrix ? sluice_matrix_describe(matrix) : NULL;
    const bool writes = sluice_flow_rank(flow) == 0, saves = spec && !(flags & SLUICE_SAVE_CHECK);
    struct saving saving = {.target.fd = -1, .scratch_fd = -1};

    sluice_status status = check_arguments(spec, path, flags);
    if (!status && writes)
        status = open_files(&saving, path, flow_settings(flow)->scratch);
    if (!status && writes && saves)
        status = start_array(&saving, spec, flags);
    status = flow_agree(flow, status);

    if (!status && saves)
        status = collect(flow, matrix, &saving);
    if (!status && saves)
        status = flow_agree(flow, writes ? finish(&saving) : SLUICE_OK);
    target_close(&saving.target);
    close_if_open(&saving.scratch_fd);
    return status;
}
