#include "probe_units.h"

#include <stdlib.h>
#include <string.h>

bool units_open(const struct profile *profile, struct units *out)
{
    size_t count = (size_t)profile->host_count;
    for (int i = 0; i < profile->host_count; i++)
        count += (size_t)length_in(json_array_get(profile->hosts, (size_t)i), "gpus");
    *out = (struct units){.profile = profile,
                          .each = calloc(count + 1, sizeof *out->each),
                          .firsts = calloc((size_t)profile->host_count + 1, sizeof *out->firsts),
                          .values = calloc(count + 1, sizeof *out->values)};
    if (!out->each || !out->firsts || !out->values)
        return false;
    for (int i = 0; i < profile->host_count; i++) {
        const json_t *host = json_array_get(profile->hosts, (size_t)i);
        out->each[out->count++] =
            (struct unit){.host = i, .gpu = -1, .description = host, .model = text_in(host, "cpu")};
        for (int k = 0; k < length_in(host, "gpus"); k++) {
            const json_t *gpu = json_array_get(json_object_get(host, "gpus"), (size_t)k);
            const int index = index_in(gpu, "index");
            out->each[out->count++] = (struct unit){.host = i,
                                                    .gpu = index < 0 ? k : index,
                                                    .description = gpu,
                                                    .model = text_in(gpu, "name")};
        }
        out->firsts[i + 1] = out->count;
    }
    return true;
}

void units_close(struct units *units)
{
    free(units->each);
    free(units->firsts);
    free(units->values);
}

int unit_of(const struct units *units, int host, int gpu)
{
    for (int i = units->firsts[host]; i < units->firsts[host + 1]; i++)
        if (units->each[i].gpu == gpu)
            return i;
    return units->firsts[host];
}

void units_forget(struct units *units)
{
    for (int i = 0; i < units->count; i++) {
        units->each[i].most_figures = 0;
        units->each[i].expected = 0;
    }
}

struct share {
    int unit;
    double value;
};

static int by_unit_and_value(const void *first, const void *second)
{
    const struct share *a = first;
    const struct share *b = second;
    return a->unit != b->unit ? a->unit - b->unit : (a->value > b->value) - (a->value < b->value);
}

static double combine(const struct share sorted[], size_t count, struct span figures)
{
    const enum judging judging = kind_of(figures).judging;
    if (judging == BY_WORST)
        return sorted[less_is_better(figures.first->unit) ? count - 1 : 0].value;
    if (judging == BY_MEDIAN) /* of two, the better: the other may be the peer's fault */
        return sorted[(count - less_is_better(figures.first->unit)) / 2].value;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += sorted[i].value;
    return sum;
}

bool units_take(struct units *units, struct span figures)
{
    units->latest = NULL;
    for (int i = 0; i < units->count; i++)
        units->each[i].value = -1;
    struct share *shares = calloc(2 * figures.count + 1, sizeof *shares);
    if (!shares)
        return false;
    size_t count = 0;
    for (const struct figure *at = figures.first; at && at < figures.first + figures.count; at++) {
        shares[count++] = (struct share){unit_of(units, at->host, at->at[AT_GPU]), at->median};
        if (at->peer_host >= 0 && at->peer_host != at->host)
            shares[count++] = (struct share){unit_of(units, at->peer_host, -1), at->median};
    }
    qsort(shares, count, sizeof *shares, by_unit_and_value);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct unit *unit = &units->each[shares[first].unit];
        while (end < count && shares[end].unit == shares[first].unit)
            end++;
        if (end - first >= unit->most_figures) { /* else some of its ranks stopped short */
            unit->most_figures = end - first;
            unit->value = combine(shares + first, end - first, figures);
        }
    }
    free(shares);
    return true;
}

static bool are_alike(const struct unit *a, const struct unit *b, bool in_model)
{
    return (a->gpu < 0) == (b->gpu < 0) && (!in_model || strcmp(a->model, b->model) == 0);
}

double units_typical(struct units *units, const struct unit *like)
{
    if (units->latest && are_alike(units->latest, like, true))
        return units->typical;
    bool has_model = false;
    for (int i = 0; i < units->count && !has_model; i++)
        has_model = are_alike(&units->each[i], like, true);
    size_t count = 0;
    for (int i = 0; i < units->count; i++)
        if (units->each[i].value >= 0 && are_alike(&units->each[i], like, has_model))
            units->values[count++] = units->each[i].value;
    if (!count)
        return 0;
    units->latest = like;
    units->typical = median_of(units->values, count);
    return units->typical;
}
