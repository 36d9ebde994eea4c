#include "workloads/families.h"

enum { FLOAT_BYTES = sizeof(float), DOUBLE_BYTES = sizeof(double), CACHE_LINE = 64 };

#define ADD(...) workload_add(w, (struct step){.kind = __VA_ARGS__})

/* A slice of the lattice, whose even sites all come before its odd ones. */
static void define_milc(struct workload *w)
{
    const int x = w->sizes[0], y = w->sizes[1], z = w->sizes[2], t = w->sizes[3];
    w->array_bytes = (int64_t)x * y * z * t * SU3_FLOATS * FLOAT_BYTES;
    w->blocks = 2 * t;
    const int number = ADD(STEP_FLOAT);
    const int site = ADD(STEP_CONTIGUOUS, number, .count = SU3_FLOATS);
    const int parity =
        ADD(STEP_VECTOR, site, .count = t, .length = x * y / 2, .stride = x * y * z / 2);
    ADD(STEP_HVECTOR, parity, .count = 2, .length = 1, .stride = w->array_bytes / 2);
}

/* A grid of doubles with one layer of ghost cells. Returns the step of its element. */
static int define_grid(struct workload *w)
{
    const int64_t row = w->sizes[0], plane = row * w->sizes[1];
    w->array_bytes = plane * w->sizes[2] * DOUBLE_BYTES;
    w->origin = (1 + row + plane) * DOUBLE_BYTES;
    return ADD(STEP_DOUBLE);
}

/* The largest grids are too large to have one a message, so faces share a grid where they can. */
static void share_grid(struct workload *w, int64_t pitch, int64_t gap)
{
    if (MESSAGES * pitch <= gap)
        w->pitch = pitch;
}

static void define_nas_mg_x(struct workload *w)
{
    const int n1 = w->sizes[0], n2 = w->sizes[1], n3 = w->sizes[2];
    const int number = define_grid(w);
    const int line = ADD(STEP_VECTOR, number, .count = n2 - 2, .length = 1, .stride = n1);
    ADD(STEP_HVECTOR, line, .count = n3 - 2, .length = 1, .stride = n1 * n2 * DOUBLE_BYTES);
    w->blocks = (n2 - 2) * (n3 - 2);
    share_grid(w, CACHE_LINE, n1 * DOUBLE_BYTES);
}

static void define_nas_mg_y(struct workload *w)
{
    const int n1 = w->sizes[0], n2 = w->sizes[1], n3 = w->sizes[2];
    const int number = define_grid(w);
    ADD(STEP_VECTOR, number, .count = n3 - 2, .length = n1 - 2, .stride = n1 * n2);
    w->blocks = n3 - 2;
    share_grid(w, n1 * DOUBLE_BYTES, n1 * n2 * DOUBLE_BYTES);
}

static void define_nas_mg_z(struct workload *w)
{
    const int n1 = w->sizes[0], n2 = w->sizes[1];
    const int number = define_grid(w);
    ADD(STEP_VECTOR, number, .count = n2 - 2, .length = n1 - 2, .stride = n1);
    w->blocks = n2 - 2;
    w->pitch = n1 * n2 * DOUBLE_BYTES;
}

static void define_specfem_oc(struct workload *w)
{
    w->array_bytes = (int64_t)w->sizes[0] * FLOAT_BYTES;
    w->blocks = w->sizes[1];
    const int number = ADD(STEP_FLOAT);
    ADD(STEP_INDEXED_BLOCK, number, .count = w->sizes[1], .length = 1, .indices = w->lists[0]);
}

/* Put another array after those that there are, and add its `member` to the struct. */
static void add_array(struct workload *w, struct step *all, int member, int64_t bytes)
{
    all->members[all->count] = member;
    all->offsets[all->count++] = w->array_bytes;
    w->array_bytes += bytes;
}

static void define_specfem_cm(struct workload *w)
{
    const int number = ADD(STEP_FLOAT);
    struct step regions = {.kind = STEP_STRUCT};
    for (int i = 0; i < 2; i++) {
        const int count = w->sizes[2 + i];
        const int points =
            ADD(STEP_INDEXED_BLOCK, number, .count = count, .length = 3, .indices = w->lists[i]);
        add_array(w, &regions, points, (int64_t)w->sizes[i] * 3 * FLOAT_BYTES);
        w->blocks += count;
    }
    workload_add(w, regions);
}

/* Every second point of three floats. */
static void define_specfem_mt(struct workload *w)
{
    w->blocks = w->sizes[0];
    w->array_bytes = w->blocks * 2 * 3 * FLOAT_BYTES;
    const int number = ADD(STEP_FLOAT);
    const int point = ADD(STEP_CONTIGUOUS, number, .count = 3);
    ADD(STEP_VECTOR, point, .count = w->sizes[0], .length = 1, .stride = 2);
}

static void define_lammps(struct workload *w, int scalars)
{
    const int64_t scalar_bytes = (int64_t)w->sizes[0] * DOUBLE_BYTES;
    const int count = w->sizes[1];
    const int number = ADD(STEP_DOUBLE);
    const int positions =
        ADD(STEP_INDEXED_BLOCK, number, .count = count, .length = 3, .indices = w->lists[0]);
    const int values =
        ADD(STEP_INDEXED_BLOCK, number, .count = count, .length = 1, .indices = w->lists[0]);
    struct step atoms = {.kind = STEP_STRUCT};
    add_array(w, &atoms, positions, 3 * scalar_bytes);
    for (int i = 0; i < scalars; i++)
        add_array(w, &atoms, values, scalar_bytes);
    workload_add(w, atoms);
    w->blocks = count * (1 + scalars);
}

static void define_lammps_atomic(struct workload *w)
{
    define_lammps(w, LAMMPS_ATOMIC_SCALARS);
}

static void define_lammps_full(struct workload *w)
{
    define_lammps(w, LAMMPS_FULL_SCALARS);
}

/* Of each field (i, k, j), all levels k of a strip that begins inside the halo. */
static void define_wrf(struct workload *w, int strip_i, int strip_j)
{
    const int ni = w->sizes[0], nj = w->sizes[2];
    const int levels[] = {1, w->sizes[1]};
    const int number = ADD(STEP_FLOAT);
    int strips[2];
    for (int i = 0; i < 2; i++)
        strips[i] = ADD(STEP_SUBARRAY, number, .sizes = {ni, levels[i], nj},
                        .box = {strip_i, levels[i], strip_j}, .starts = {WRF_HALO, 0, WRF_HALO});
    struct step fields = {.kind = STEP_STRUCT};
    for (int field = 0; field < WRF_FIELDS; field++) {
        const int i = field >= WRF_SURFACE_FIELDS;
        add_array(w, &fields, strips[i], (int64_t)ni * levels[i] * nj * FLOAT_BYTES);
        w->blocks += levels[i] * strip_j;
    }
    workload_add(w, fields);
}

static void define_wrf_x(struct workload *w)
{
    define_wrf(w, WRF_HALO, w->sizes[2] - 2 * WRF_HALO);
}

static void define_wrf_y(struct workload *w)
{
    define_wrf(w, w->sizes[0] - 2 * WRF_HALO, WRF_HALO);
}

/* A square of complex doubles, by columns. */
static void define_fft(struct workload *w)
{
    const int n = w->sizes[0];
    w->blocks = (int64_t)n * n;
    w->array_bytes = w->blocks * 2 * DOUBLE_BYTES;
    const int part = ADD(STEP_DOUBLE);
    const int number = ADD(STEP_CONTIGUOUS, part, .count = 2);
    const int column = ADD(STEP_VECTOR, number, .count = n, .length = 1, .stride = n);
    const int narrow = ADD(STEP_RESIZED, column, .stride = 2 * DOUBLE_BYTES);
    ADD(STEP_CONTIGUOUS, narrow, .count = n);
}

#define FAMILY(symbol, name, kind, lists, ...)                                                     \
    const struct family symbol = {name, {__VA_ARGS__}, kind, define_##symbol, &symbol##_loops,     \
                                  lists}

FAMILY(milc, "MILC_su3_zdown", STRIDED, 0, "X", "Y", "Z", "T");
FAMILY(nas_mg_x, "NAS_MG_x", STRIDED, 0, "n1", "n2", "n3");
FAMILY(nas_mg_y, "NAS_MG_y", STRIDED, 0, "n1", "n2", "n3");
FAMILY(nas_mg_z, "NAS_MG_z", STRIDED, 0, "n1", "n2", "n3");
FAMILY(specfem_oc, "specfem3D_oc", INDEXED, 1, "N", "count");
FAMILY(specfem_cm, "specfem3D_cm", INDEXED, 2, "Ncm", "Nic", "count_cm", "count_ic");
FAMILY(specfem_mt, "specfem3D_mt", STRIDED, 0, "n");
FAMILY(lammps_atomic, "LAMMPS_atomic", INDEXED, 1, "N", "count");
FAMILY(lammps_full, "LAMMPS_full", INDEXED, 1, "N", "count");
FAMILY(wrf_x, "WRF_x", STRIDED, 0, "ni", "nk", "nj");
FAMILY(wrf_y, "WRF_y", STRIDED, 0, "ni", "nk", "nj");
FAMILY(fft, "FFT", TRANSPOSE, 0, "n");
