/* Opening an input on all ranks at once. */
#include <sluice/io.h>

#include "base/scratch.h"
#include "base/status.h"
#include "flow/services.h"
#include "io/bytes.h"
#include "io/draft.h"
#include "io/formats.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPOOL_BYTES = 4 * 1024 * 1024 };

struct sluice_file {
    sluice_file_info info;
    struct array array;
    char name[];
};

struct input {
    sluice_flow *flow;
    const char *path, *name, *scratch;
    int fd;
    bool is_stream; /* it can be read only once, and only by rank 0 */
};

static bool is_first_rank(const struct input *input)
{
    return sluice_flow_rank(input->flow) == 0;
}

static sluice_status open_path(struct input *input)
{
    if (!strcmp(input->path, "-")) {
        input->is_stream = true;
        input->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        return input->fd < 0 ? fail_errno(SLUICE_EINPUT, "cannot read standard input") : SLUICE_OK;
    }

    /* Only rank 0 may wait for the writer of a FIFO. */
    struct stat facts;
    const int waiting = is_first_rank(input) ? 0 : O_NONBLOCK;
    input->fd = open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | waiting);
    if (input->fd < 0 || fstat(input->fd, &facts))
        return fail_errno(SLUICE_EINPUT, "cannot open %s", input->name);
    if (S_ISREG(facts.st_mode))
        return SLUICE_OK;
    input->is_stream = is_first_rank(input) && (S_ISFIFO(facts.st_mode) || isatty(input->fd));
    if (input->is_stream)
        return SLUICE_OK;
    return sluice_fail(SLUICE_EINPUT, "%s is %s", input->name,
                       S_ISDIR(facts.st_mode) ? "a folder, not a file" : "not a regular file");
}

/* Pass the next piece of rank 0's stream to every rank's `copy`. All get the same status. */
static sluice_status spool_piece(const struct input *input, char *buffer, int copy, int64_t offset,
                                 int64_t *length)
{
    sluice_status status = SLUICE_OK;
    *length = is_first_rank(input) ? read_next(input->fd, buffer, SPOOL_BYTES) : 0;
    if (*length < 0)
        status = fail_errno(SLUICE_EINPUT, "cannot read %s", input->name);
    status = flow_agree(input->flow, status);
    if (!status)
        status = flow_broadcast(input->flow, 0, length, sizeof *length);
    if (!status && *length)
        status = flow_broadcast(input->flow, 0, buffer, *length);
    if (status)
        return status;
    if (write_at(copy, buffer, *length, offset))
        status = fail_scratch(input->name, input->scratch);
    return flow_agree(input->flow, status);
}

/* Replace rank 0's stream by a scratch file on every rank. */
static sluice_status spool(struct input *input)
{
    int copy = -1;
    char *buffer = malloc(SPOOL_BYTES);
    sluice_status status = buffer ? scratch_open(input->scratch, &copy) : fail_memory("a pipe");
    status = flow_agree(input->flow, status);
    for (int64_t offset = 0, length = SPOOL_BYTES; !status && length == SPOOL_BYTES;
         offset += length)
        status = spool_piece(input, buffer, copy, offset, &length);
    free(buffer);
    close_if_open(&input->fd);
    input->fd = copy;
    return status;
}

/* Rank 0 decides whether the input is a stream. All get the same status. */
static sluice_status open_on_first_rank(struct input *input)
{
    sluice_status status = is_first_rank(input) ? open_path(input) : SLUICE_OK;
    status = flow_agree(input->flow, status);
    if (!status)
        status = flow_broadcast(input->flow, 0, &input->is_stream, sizeof input->is_stream);
    if (!status && input->is_stream)
        status = spool(input);
    return status;
}

static sluice_status load(struct input *input, struct crew crew, sluice_file **out)
{
    const size_t name_bytes = strlen(input->name) + 1;
    sluice_file *file = *out = calloc(1, sizeof *file + name_bytes);
    if (!file)
        return fail_memory("a file");
    memcpy(file->name, input->name, name_bytes);
    struct array *array = &file->array;
    *array = (struct array){.name = file->name, .fd = -1};

    sluice_status status = input->fd < 0 ? open_path(input) : SLUICE_OK;
    if (!status)
        status = array_load(input->fd, input->scratch, crew, array);
    if (!status)
        file->info = (sluice_file_info){.rows = array->rows,
                                        .cols = array->cols,
                                        .type = element_type(array->element),
                                        .is_vector = array->is_vector,
                                        .is_by_rows = array->row_major && array->cols > 1,
                                        .warning = *array->warning ? array->warning : NULL};
    return status;
}

/* A rank's own outcome, which is kept from the flow until the ranks have compared theirs. */
struct loading {
    struct input *input;
    sluice_file **file;
    sluice_status status;
    char cause[MESSAGE_CAPACITY];
};

static sluice_status load_in_task(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)tiles;
    struct loading *loading = *(void *const *)value;
    const struct crew crew = {task, sluice_flow_threads(loading->input->flow)};
    loading->status = load(loading->input, crew, loading->file);
    snprintf(loading->cause, sizeof loading->cause, "%s", sluice_error_message());
    return SLUICE_OK;
}

/* Each rank loads in a task, so that its idle cores can help. It fails only if the flow does. */
static sluice_status load_with_cores(void *loading, sluice_flow *flow)
{
    static const sluice_kernel kernel = {.name = "open file", .cpu = load_in_task};
    const int rank = sluice_flow_rank(flow), ranks = sluice_flow_ranks(flow);
    const sluice_matrix_spec spec = {.type = SLUICE_BYTE,
                                     .rows = ranks,
                                     .cols = 1,
                                     .tile_rows = 1,
                                     .grid_rows = ranks,
                                     .grid_cols = 1,
                                     .prefer_cores = true};
    sluice_data *places = NULL;
    if (!sluice_matrix_create(flow, &spec, &places)) {
        sluice_skip(flow, rank);
        sluice_submit(flow, &kernel, SLUICE_AT(places, rank, 0), SLUICE_VALUE(loading));
        sluice_skip(flow, ranks - rank - 1);
    }
    sluice_data_destroy(places);
    return sluice_wait(flow);
}

static sluice_status compare(const sluice_file *file, const sluice_file_info *first)
{
    const sluice_file_info *own = &file->info;
    if (own->rows != first->rows || own->cols != first->cols)
        return sluice_fail(SLUICE_EINPUT,
                           "%s is %" PRId64 " x %" PRId64 " here, but %" PRId64 " x %" PRId64
                           " on rank 0",
                           file->name, own->rows, own->cols, first->rows, first->cols);
    if (own->type != first->type || own->is_vector != first->is_vector)
        return sluice_fail(SLUICE_EINPUT, "%s holds another type of array than on rank 0",
                           file->name);
    if (own->is_by_rows != first->is_by_rows)
        return sluice_fail(SLUICE_EINPUT, "%s is stored by %s here, but not on rank 0", file->name,
                           own->is_by_rows ? "rows" : "columns");
    return SLUICE_OK;
}

/* Every rank loads its own file, which must be like rank 0's. All get the same status. */
static sluice_status load_on_all_ranks(struct input *input, sluice_file **out)
{
    struct loading loading = {.input = input, .file = out, .status = SLUICE_ESTOPPED};
    sluice_status status = load_with_cores(&loading, input->flow);
    if (status)
        return status;
    status = loading.status;
    const char *cause = loading.cause;

    sluice_file_info first = status ? (sluice_file_info){0} : (*out)->info;
    const sluice_status network = flow_broadcast(input->flow, 0, &first, sizeof first);
    if (network)
        return network;

    /* A fault that rank 0 has is reported from there; any other is worth a rank's number. */
    if (!first.type)
        return flow_agree(input->flow,
                          is_first_rank(input) ? sluice_fail(status, "%s", cause) : SLUICE_OK);
    status = status ? sluice_fail(status, "%s", cause) : compare(*out, &first);
    if (status)
        sluice_fail(status, "rank %d: %s", sluice_flow_rank(input->flow), sluice_error_message());
    return flow_agree(input->flow, status);
}

sluice_status sluice_file_open(sluice_flow *flow, const char *path, sluice_file **out)
{
    if (out)
        *out = NULL;
    if (!flow || !path || !out)
        return sluice_fail(SLUICE_EINVAL, "sluice_file_open: an argument is NULL");

    struct input input = {
        .flow = flow,
        .path = path,
        .name = strcmp(path, "-") ? path : "standard input",
        .scratch = flow_settings(flow)->scratch,
        .fd = -1,
    };
    sluice_file *file = NULL;
    sluice_status status = open_on_first_rank(&input);
    if (!status)
        status = load_on_all_ranks(&input, &file);
    close_if_open(&input.fd);
    if (status)
        sluice_file_close(file);
    else
        *out = file;
    return status;
}

const sluice_file_info *sluice_file_describe(const sluice_file *file)
{
    return file ? &file->info : NULL;
}

sluice_status sluice_file_read(void *file, const sluice_tile *tile)
{
    if (!file || !tile)
        return sluice_fail(SLUICE_EINVAL, "sluice_file_read: an argument is NULL");
    return array_read(&((const sluice_file *)file)->array, tile);
}

sluice_status sluice_file_read_transposed(void *file, const sluice_tile *tile)
{
    if (!file || !tile)
        return sluice_fail(SLUICE_EINVAL, "sluice_file_read_transposed: an argument is NULL");
    return array_read_transposed(&((const sluice_file *)file)->array, tile);
}

void sluice_file_close(sluice_file *file)
{
    if (file)
        close_if_open(&file->array.fd);
    free(file);
}
