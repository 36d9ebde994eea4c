#include "linalg/pivot_plan.h"

#include "base/status.h"

#include <stdlib.h>

/* A row that the pivots touch. Rows count from the top of the panel. */
struct row {
    int64_t index;
    int64_t source; /* the entry of the row whose old content ends here */
    bool is_placed;
};

struct pair {
    int64_t segment;
    int32_t rows[2];
};

struct planning {
    const struct plan_request *request;
    struct row *rows; /* by index */
    int64_t row_count;
    int64_t *cycle;
    struct pair *pairs;
    int64_t pair_count;
};

static int by_leading_number(const void *a, const void *b)
{
    const int64_t first = *(const int64_t *)a;
    const int64_t second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static void list_rows(struct planning *planning, const int64_t pivots[])
{
    struct row *rows = planning->rows;
    const int64_t count = planning->request->pivots;
    for (int64_t at = 0; at < count; at++) {
        rows[at].index = at;
        rows[count + at].index = pivots[at] - 1;
    }
    qsort(rows, (size_t)(2 * count), sizeof *rows, by_leading_number);
    for (int64_t at = 0, *kept = &planning->row_count; at < 2 * count; at++) {
        if (!*kept || rows[at].index != rows[*kept - 1].index) {
            rows[*kept] = (struct row){.index = rows[at].index, .source = *kept};
            ++*kept;
        }
    }
}

static void follow_pivots(struct planning *planning, const int64_t pivots[])
{
    struct row *rows = planning->rows;
    for (int64_t at = 0; at < planning->request->pivots; at++) {
        struct row *other = bsearch(&(int64_t){pivots[at] - 1}, rows, (size_t)planning->row_count,
                                    sizeof *rows, by_leading_number);
        const int64_t source = other->source;
        other->source = rows[at].source;
        rows[at].source = source;
    }
}

static void add_pair(struct planning *planning, int64_t segment, int64_t first, int64_t second)
{
    planning->pairs[planning->pair_count++] =
        (struct pair){segment, {(int32_t)first, (int32_t)second}};
}

/* A row below always ends with a row of the top, in whose place its own content then waits. */
static void pair_with_rows_below(struct planning *planning)
{
    const struct plan_layout *layout = &planning->request->layout;
    struct row *rows = planning->rows;
    for (struct row *row = rows; row < rows + planning->row_count; row++) {
        if (row->index >= layout->tile_height) {
            const int64_t i = planning->request->k + row->index / layout->tile_height;
            add_pair(planning, tile_segment(layout, i), rows[row->source].index,
                     row->index % layout->tile_height);
            row->is_placed = true;
        } else if (rows[row->source].index >= layout->tile_height) {
            row->source = rows[row->source].source;
        }
    }
}

/* To turn a cycle by one place, reverse it, and then all of it but the last. */
static void pair_within_top(struct planning *planning)
{
    struct row *rows = planning->rows;
    int64_t *cycle = planning->cycle;
    for (int64_t start = 0; start < planning->row_count; start++) {
        int64_t length = 0;
        for (int64_t at = start; !rows[at].is_placed; at = rows[at].source) {
            rows[at].is_placed = true;
            cycle[length++] = rows[at].index;
        }
        for (int round = 0; round < ROUNDS_IN_TOP; round++)
            for (int64_t low = 0, high = length - 1 - round; low < high; low++, high--)
                add_pair(planning, round, cycle[low], cycle[high]);
    }
}

static void write_plan(struct planning *planning, int32_t words[])
{
    const int64_t pairs_at = plan_pairs_at(&planning->request->layout);
    const struct pair *pairs = planning->pairs;
    qsort(planning->pairs, (size_t)planning->pair_count, sizeof *pairs, by_leading_number);
    for (int64_t segment = 0, at = 0; segment < pairs_at; segment++) {
        words[segment] = (int32_t)at;
        for (; at < planning->pair_count && pairs[at].segment == segment; at++) {
            words[pairs_at + 2 * at] = pairs[at].rows[0];
            words[pairs_at + 2 * at + 1] = pairs[at].rows[1];
        }
    }
}

static sluice_status make_plan(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const struct plan_request *request = value;
    const size_t count = (size_t)request->pivots;
    struct planning planning = {.request = request,
                                .rows = malloc(2 * count * sizeof *planning.rows),
                                .cycle = malloc(2 * count * sizeof *planning.cycle),
                                .pairs = malloc(3 * count * sizeof *planning.pairs)};
    const bool allocated = planning.rows && planning.cycle && planning.pairs;
    if (allocated) {
        list_rows(&planning, tiles[0].data);
        follow_pivots(&planning, tiles[0].data);
        pair_with_rows_below(&planning);
        pair_within_top(&planning);
        write_plan(&planning, tiles[1].data);
    }
    free(planning.rows);
    free(planning.cycle);
    free(planning.pairs);
    return allocated ? SLUICE_OK : fail_memory("a panel's pivots");
}

const sluice_kernel make_pivot_plan = {.name = "plan pivots", .cpu = make_plan};
