/*
 * The loops that each application's author would write. They know the element, and learn the sizes
 * at run time. They use none of the steps, so they also serve as the independent answer.
 */
#include "workloads/families.h"

#include <string.h>

/* Each loop is written once, and compiled for either direction. */
#define INLINE static inline __attribute__((always_inline))
#define LOOPS(name)                                                                                \
    static void pack_##name(const struct workload *w, char *items, char *packed)                   \
    {                                                                                              \
        move_##name(w, (void *)items, packed, false);                                              \
    }                                                                                              \
    static void unpack_##name(const struct workload *w, char *items, char *packed)                 \
    {                                                                                              \
        move_##name(w, (void *)items, packed, true);                                               \
    }                                                                                              \
    const struct loops name##_loops = {pack_##name, unpack_##name}

/* With a constant size this is an assignment. Returns the next packed byte. */
INLINE char *move(void *item, char *packed, size_t bytes, bool unpacks)
{
    if (unpacks)
        memcpy(item, packed, bytes);
    else
        memcpy(packed, item, bytes);
    return packed + bytes;
}

INLINE void move_milc(const struct workload *w, float *lattice, char *packed, bool unpacks)
{
    const int64_t slice = (int64_t)w->sizes[0] * w->sizes[1] / 2 * SU3_FLOATS;
    const int64_t volume = slice * w->sizes[2], times = w->sizes[3];
    for (int64_t parity = 0; parity < 2; parity++)
        for (int64_t t = 0; t < times; t++)
            packed = move(&lattice[(parity * times + t) * volume], packed,
                          (size_t)slice * sizeof(float), unpacks);
}

INLINE void move_nas_mg_x(const struct workload *w, double *u, char *packed, bool unpacks)
{
    const int64_t n1 = w->sizes[0], n2 = w->sizes[1], n3 = w->sizes[2];
    for (int64_t k = 0; k < n3 - 2; k++)
        for (int64_t j = 0; j < n2 - 2; j++)
            packed = move(&u[(k * n2 + j) * n1], packed, sizeof(double), unpacks);
}

INLINE void move_nas_mg_y(const struct workload *w, double *u, char *packed, bool unpacks)
{
    const int64_t n1 = w->sizes[0], n2 = w->sizes[1], n3 = w->sizes[2];
    for (int64_t k = 0; k < n3 - 2; k++)
        packed = move(&u[k * n2 * n1], packed, (size_t)(n1 - 2) * sizeof(double), unpacks);
}

INLINE void move_nas_mg_z(const struct workload *w, double *u, char *packed, bool unpacks)
{
    const int64_t n1 = w->sizes[0], n2 = w->sizes[1];
    for (int64_t j = 0; j < n2 - 2; j++)
        packed = move(&u[j * n1], packed, (size_t)(n1 - 2) * sizeof(double), unpacks);
}

INLINE char *move_listed(void *array, size_t bytes, const int list[], int count, char *packed,
                         bool unpacks)
{
    for (int i = 0; i < count; i++)
        packed = move((char *)array + (size_t)list[i] * bytes, packed, bytes, unpacks);
    return packed;
}

INLINE void move_specfem_oc(const struct workload *w, float *core, char *packed, bool unpacks)
{
    move_listed(core, sizeof(float), w->lists[0], w->sizes[1], packed, unpacks);
}

INLINE void move_specfem_cm(const struct workload *w, float *mantle, char *packed, bool unpacks)
{
    float *core = mantle + 3 * w->sizes[0];
    packed = move_listed(mantle, 3 * sizeof(float), w->lists[0], w->sizes[2], packed, unpacks);
    move_listed(core, 3 * sizeof(float), w->lists[1], w->sizes[3], packed, unpacks);
}

INLINE void move_specfem_mt(const struct workload *w, float *points, char *packed, bool unpacks)
{
    const int64_t n = w->sizes[0];
    for (int64_t i = 0; i < n; i++)
        packed = move(&points[2 * 3 * i], packed, 3 * sizeof(float), unpacks);
}

INLINE void move_lammps(const struct workload *w, int scalars, double *atoms, char *packed,
                        bool unpacks)
{
    const int64_t n = w->sizes[0];
    packed = move_listed(atoms, 3 * sizeof(double), w->lists[0], w->sizes[1], packed, unpacks);
    for (int i = 0; i < scalars; i++)
        packed = move_listed(&atoms[(3 + i) * n], sizeof(double), w->lists[0], w->sizes[1], packed,
                             unpacks);
}

INLINE void move_lammps_atomic(const struct workload *w, double *atoms, char *packed, bool unpacks)
{
    move_lammps(w, LAMMPS_ATOMIC_SCALARS, atoms, packed, unpacks);
}

INLINE void move_lammps_full(const struct workload *w, double *atoms, char *packed, bool unpacks)
{
    move_lammps(w, LAMMPS_FULL_SCALARS, atoms, packed, unpacks);
}

INLINE void move_wrf(const struct workload *w, size_t strip_i, int64_t strip_j, float *field,
                     char *packed, bool unpacks)
{
    const int64_t ni = w->sizes[0], nj = w->sizes[2];
    for (int f = 0; f < WRF_FIELDS; f++) {
        const int64_t nk = f < WRF_SURFACE_FIELDS ? 1 : w->sizes[1];
        for (int64_t j = WRF_HALO; j < WRF_HALO + strip_j; j++)
            for (int64_t k = 0; k < nk; k++)
                packed = move(&field[(j * nk + k) * ni + WRF_HALO], packed, strip_i * sizeof(float),
                              unpacks);
        field += ni * nk * nj;
    }
}

INLINE void move_wrf_x(const struct workload *w, float *fields, char *packed, bool unpacks)
{
    move_wrf(w, WRF_HALO, w->sizes[2] - 2 * WRF_HALO, fields, packed, unpacks);
}

INLINE void move_wrf_y(const struct workload *w, float *fields, char *packed, bool unpacks)
{
    move_wrf(w, (size_t)w->sizes[0] - 2 * WRF_HALO, WRF_HALO, fields, packed, unpacks);
}

INLINE void move_fft(const struct workload *w, double *square, char *packed, bool unpacks)
{
    const int64_t n = w->sizes[0];
    for (int64_t col = 0; col < n; col++)
        for (int64_t row = 0; row < n; row++)
            packed = move(&square[2 * (row * n + col)], packed, 2 * sizeof(double), unpacks);
}

LOOPS(milc);
LOOPS(nas_mg_x);
LOOPS(nas_mg_y);
LOOPS(nas_mg_z);
LOOPS(specfem_oc);
LOOPS(specfem_cm);
LOOPS(specfem_mt);
LOOPS(lammps_atomic);
LOOPS(lammps_full);
LOOPS(wrf_x);
LOOPS(wrf_y);
LOOPS(fft);
