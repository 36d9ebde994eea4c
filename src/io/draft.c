#include "io/draft.h"

#include "base/number.h"
#include "base/scratch.h"
#include "base/status.h"
#include "io/buffer.h"
#include "io/bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Addends at most WIDEST_GAP apart share a read and a write; wider gaps stay holes in the file. */
enum { RUN_CAPACITY = BUFFER_SIZE(16 * 1024, 8), WIDEST_GAP = BUFFER_SIZE(256, 4) };
enum { ADDEND_CAPACITY = BUFFER_SIZE(128 * 1024, 8) };

struct addend {
    int64_t index, order;
    struct value value;
};

struct draft {
    const struct array *array;
    const char *folder;
    int64_t parts;        /* doubles in an element */
    int64_t first, count; /* the elements that `run` holds */
    int64_t addend_count;
    double run[2 * RUN_CAPACITY];
    struct addend addends[ADDEND_CAPACITY];
};

sluice_status fail_scratch(const char *name, const char *folder)
{
    return fail_errno(SLUICE_EIO, "cannot copy %s to the scratch folder %s", name, folder);
}

sluice_status draft_create(struct array *array, const char *folder, struct draft **out)
{
    struct draft *draft = *out = calloc(1, sizeof *draft);
    if (!draft)
        return fail_memory("reading a text file");
    draft->array = array;
    draft->folder = folder;
    draft->parts = array->element.kind == 'c' ? 2 : 1;
    return scratch_open(folder, &array->fd);
}

void draft_destroy(struct draft *draft)
{
    free(draft);
}

static sluice_status fail_draft(const struct draft *draft)
{
    const struct array *array = draft->array;
    if (errno == EFBIG && array->rows) /* delimited text has no size until its end */
        return sluice_fail(SLUICE_EINPUT,
                           "%s: a dense matrix of %" PRId64 " x %" PRId64
                           " is too large for a file in the scratch folder %s",
                           array->name, array->rows, array->cols, draft->folder);
    return fail_scratch(array->name, draft->folder);
}

static sluice_status write_run(struct draft *draft)
{
    const int64_t size = draft->array->element.size;
    if (write_at(draft->array->fd, draft->run, draft->count * size, draft->first * size))
        return fail_draft(draft);
    draft->count = 0;
    return SLUICE_OK;
}

static sluice_status read_run(struct draft *draft, int64_t first, int64_t count)
{
    const int64_t size = draft->array->element.size;
    draft->first = first;
    draft->count = count;
    memset(draft->run, 0, (size_t)(count * size)); /* for what lies past the end of the file */
    if (read_at(draft->array->fd, draft->run, count * size, first * size) < 0)
        return fail_draft(draft);
    return SLUICE_OK;
}

sluice_status draft_put(struct draft *draft, int64_t index, const double parts[], int64_t count)
{
    for (const int64_t end = index + count; index < end;) {
        if (draft->count == RUN_CAPACITY || index != draft->first + draft->count) {
            const sluice_status status = write_run(draft);
            if (status)
                return status;
            draft->first = index;
        }
        const int64_t taken = min64(end - index, RUN_CAPACITY - draft->count);
        memcpy(&draft->run[draft->count * draft->parts], parts,
               (size_t)(taken * draft->parts) * sizeof *parts);
        draft->count += taken;
        index += taken;
        parts += taken * draft->parts;
    }
    return SLUICE_OK;
}

/* Duplicates keep the file's order, so that their sum does not depend on the sort. */
static int compare_addends(const void *left, const void *right)
{
    const struct addend *a = left, *b = right;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static sluice_status apply_neighbours(struct draft *draft, const struct addend *first,
                                      const struct addend *end)
{
    const sluice_status status = read_run(draft, first->index, end[-1].index - first->index + 1);
    if (status)
        return status;
    for (const struct addend *addend = first; addend < end; addend++) {
        double *element = &draft->run[(addend->index - draft->first) * draft->parts];
        element[0] += addend->value.re;
        if (draft->parts == 2)
            element[1] += addend->value.im;
    }
    return write_run(draft);
}

static sluice_status apply_addends(struct draft *draft)
{
    const struct addend *last = draft->addends + draft->addend_count;
    qsort(draft->addends, (size_t)draft->addend_count, sizeof *last, compare_addends);
    draft->addend_count = 0;

    sluice_status status = SLUICE_OK;
    for (const struct addend *first = draft->addends; !status && first < last;) {
        const struct addend *end = first + 1;
        while (end < last && end->index - end[-1].index <= WIDEST_GAP &&
               end->index - first->index < RUN_CAPACITY)
            end++;
        status = apply_neighbours(draft, first, end);
        first = end;
    }
    return status;
}

sluice_status draft_add(struct draft *draft, int64_t index, struct value value)
{
    const int64_t order = draft->addend_count++;
    draft->addends[order] = (struct addend){index, order, value};
    return draft->addend_count == ADDEND_CAPACITY ? apply_addends(draft) : SLUICE_OK;
}

sluice_status draft_finish(struct draft *draft)
{
    const sluice_status status = draft->addend_count ? apply_addends(draft) : write_run(draft);
    if (!status && ftruncate(draft->array->fd, array_bytes(draft->array)))
        return fail_draft(draft);
    return status;
}
