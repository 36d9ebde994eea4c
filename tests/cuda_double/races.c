/* Finding work on two streams that touches the same bytes in no fixed order. */
#include "cuda_double/queue.h"

#include "base/number.h"

/* Whether waits that are still queued make `earlier` come before `later`. */
static bool is_ordered(struct point earlier, struct point later)
{
    if (earlier.stream == later.stream)
        return earlier.count <= later.count;
    int64_t count = later.stream->finished;
    for (const struct operation *op = later.stream->first; op && count < later.count;
         op = op->next, count++)
        if (!reached(op->awaited) && is_ordered(earlier, op->awaited))
            return true;
    return false;
}

static bool conflict(const struct region *a, const struct region *b)
{
    if (!a->allocation || a->allocation != b->allocation || (a->mode == READS && b->mode == READS))
        return false;
    /* Only some runs of a lie beside b. With equal pitches, the first two show every case. */
    const int64_t before = b->start - a->start;
    const int64_t first = before < a->width ? 0 : (before - a->width) / a->pitch + 1;
    const int64_t beside = divide_up(before + b->height * b->pitch, a->pitch);
    const int64_t end = min64(a->height, a->pitch == b->pitch ? first + 2 : beside);
    for (int64_t run = first; run < end; run++) {
        /* The last run of b that starts before this run of a ends. */
        const int64_t begin = run * a->pitch - before;
        const int64_t nearest = min64((begin + a->width - 1) / b->pitch, b->height - 1);
        if (begin + a->width > 0 && nearest * b->pitch + b->width > begin)
            return true;
    }
    return false;
}

static bool operations_conflict(const struct operation *a, const struct operation *b)
{
    for (int i = 0; i < a->region_count; i++)
        for (int j = 0; j < b->region_count; j++)
            if (conflict(&a->regions[i], &b->regions[j]))
                return true;
    return false;
}

void check_for_races(CUstream stream, const struct operation *newcomer)
{
    for (int i = 0; i < busy_count; i++) {
        struct point point = {busy[i], busy[i]->finished};
        for (const struct operation *op = busy[i]->first; busy[i] != stream && op; op = op->next) {
            point.count++;
            REQUIRE(!operations_conflict(newcomer, op) || is_ordered(point, end_of(stream)),
                    "%s races with %s on another stream", newcomer->name, op->name);
        }
    }
}
