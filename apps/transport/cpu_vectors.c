/* The work on scalar fluxes, on a core. */
#include "cpu.h"

#include <string.h>

/* So many cells of all groups stay in the cache. */
enum { STRIP = 256 };

static void add_scaled(double *restrict to, double factor, const double *restrict from,
                       int64_t count)
{
    if (factor == 0)
        return;
    for (int64_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

/* Cells of one material. */
static void emit_strip(const struct emit *emit, int64_t first, int64_t count)
{
    const struct tables *tables = &emit->block.tables;
    const int64_t cells = block_cells(&emit->block);
    const int material = emit->block.materials[first];
    const double *flux = emit->flux + first;
    double production[STRIP];
    memset(production, 0, (size_t)count * sizeof *production);
    for (int group = 0; group < tables->groups; group++)
        add_scaled(production, property_of(tables, NU_FISSION, group, material),
                   flux + group * cells, count);

    for (int group = 0; group < tables->groups; group++) {
        const double source = emit->source_factor * property_of(tables, SOURCE, group, material);
        const double chi = emit->fission_factor * property_of(tables, CHI, group, material);
        const double *scatter = tables->data + scatter_at(tables, material, group);
        double *emission = emit->emission + group * cells + first;
        for (int64_t i = 0; i < count; i++)
            emission[i] = source + chi * production[i];
        for (int from = 0; from < tables->groups; from++)
            add_scaled(emission, scatter[from], flux + from * cells, count);
        for (int64_t i = 0; emit->clips && i < count; i++)
            emission[i] = emission[i] < 0 ? 0 : emission[i];
    }
}

void cpu_emit(const struct emit *emit)
{
    const struct block *block = &emit->block;
    const int64_t cells = block_cells(block);
    for (int64_t first = 0, end = 0; first < cells; first = end) {
        while (end < cells && end - first < STRIP &&
               block->materials[end] == block->materials[first])
            end++;
        emit_strip(emit, first, end - first);
    }

    const size_t bytes = (size_t)(block_fluxes(block) + block_faces(block)) * sizeof(double);
    if (emit->start)
        memcpy(emit->next, emit->start, bytes);
    else
        memset(emit->next, 0, bytes);
}

void cpu_combine(const struct combine *combine)
{
    for (int64_t first = 0; first < combine->length; first += STRIP) {
        const int64_t count = combine->length - first < STRIP ? combine->length - first : STRIP;
        double *result = combine->result + first;
        if (!combine->keeps)
            memset(result, 0, (size_t)count * sizeof *result);
        for (int term = 0; term < combine->count; term++)
            add_scaled(result, combine->factors[term], combine->terms[term] + first, count);
    }
}

void cpu_tally(const struct tally *tally)
{
    double sums[SUM_COUNT];
    tally_part(tally, 0, 1, sums);
    for (int sum = 0; sum < SUM_COUNT; sum++)
        tally->summing.sums[sum] = merged(sum, tally->summing.sums[sum], sums[sum]);
}

static double product_of(const double *a, const double *b, int64_t length)
{
    double sums[LANES] = {0};
    int64_t i = 0;
    for (; i + LANES <= length; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    double sum = 0;
    for (; i < length; i++)
        sum += a[i] * b[i];
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

void cpu_products(const struct products *products)
{
    const struct summing *summing = &products->summing;
    for (int other = 0; other < summing->count; other++)
        summing->sums[summing->first + other] +=
            products->weight *
            product_of(products->vector, products->others[other], products->length);
}
