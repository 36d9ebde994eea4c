/* The hash is FNV-1a, field by field, since structs have gaps. */
#include "fingerprint.h"

#include <stddef.h>

#define PRIME UINT64_C(0x100000001b3)

static void mix(uint64_t *hash, const void *bytes, size_t count)
{
    for (size_t at = 0; at < count; at++)
        *hash = (*hash ^ ((const unsigned char *)bytes)[at]) * PRIME;
}

#define MIX(hash, field) mix(hash, &(field), sizeof(field))

static void mix_material(uint64_t *hash, const struct material *material, size_t groups)
{
    const double *const lists[] = {material->total, material->source, material->nu_fission,
                                   material->chi};
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++)
        mix(hash, lists[list], groups * sizeof(double));
    mix(hash, material->scatter, groups * groups * sizeof(double));
}

uint64_t fingerprint_of(const struct problem *problem)
{
    const int64_t counts[] = {problem->groups, problem->material_count, problem->region_count,
                              problem->polar,  problem->azimuthal,      problem->mode,
                              problem->fixup,  problem->max_iterations, problem->history};
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t at = 0; at < sizeof counts / sizeof *counts; at++)
        hash = (hash ^ (uint64_t)counts[at]) * PRIME;
    MIX(&hash, problem->size);
    MIX(&hash, problem->cells);
    MIX(&hash, problem->reflects);
    MIX(&hash, problem->tolerance);
    for (int at = 0; at < problem->material_count; at++)
        mix_material(&hash, &problem->materials[at], (size_t)problem->groups);
    for (int at = 0; at < problem->region_count; at++) {
        MIX(&hash, problem->regions[at].material);
        MIX(&hash, problem->regions[at].first);
        MIX(&hash, problem->regions[at].end);
    }
    if (problem->mode == MODE_TIME) {
        MIX(&hash, problem->steps);
        MIX(&hash, problem->dt);
        mix(&hash, problem->speed, (size_t)problem->groups * sizeof(double));
    }
    return hash;
}
