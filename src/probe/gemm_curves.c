/* Which curves each precision has, and their names. */
#include "machine/profile_json.h"
#include "probe/gemm.h"
#include "probe/node.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool has_kind(enum precision precision, int kind)
{
    return precision == IN_DOUBLE || kind == TIMED_GEMM || kind >= PRODUCT;
}

sluice_status curves_time(struct workbench *bench, enum precision precision, int first, int last,
                          double seconds, struct curves *out)
{
    bench->type = precision == IN_DOUBLE ? SLUICE_F64 : SLUICE_F32;
    bench->filled = bench->wrong_order = bench->count = 0;
    if (bench->pinned) {
        bench->pinned->type = bench->type;
        bench->pinned->filled = 0;
    }
    int own_kinds = 0;
    int all_kinds = 0;
    for (int kind = first; kind <= last; kind++) {
        if (has_kind(precision, kind))
            workbench_add_curve(bench, kind);
        own_kinds += has_kind(precision, kind);
        all_kinds += has_kind(IN_DOUBLE, kind) + has_kind(IN_SINGLE, kind);
    }
    const sluice_status status = workbench_time(bench, seconds * own_kinds / all_kinds);
    out->count = status ? 0 : bench->count;
    out->wrong_order = bench->wrong_order;
    memcpy(out->points, bench->points, sizeof out->points);
    return status;
}

static void name_test(char name[64], int kind, enum precision precision, bool on_gpu)
{
    const char *resident = on_gpu ? "gpu" : "cores";
    if (kind >= PRODUCT)
        snprintf(name, 64, "gemm.%s.%c", kind == PRODUCT ? resident : "gpu_with_copies",
                 "ds"[precision]);
    else
        snprintf(name, 64, "tile.%s.%s", on_gpu ? "gpu" : "core",
                 precision == IN_DOUBLE ? timed_kernel_keys[kind] : "gemm_single");
}

/* Whole curves from a thousand nodes would swamp the profile. A few orders compare them. */
static bool is_kept(const struct probe *probe, const struct point *point)
{
    if (point->kind == COPIES_ALONE)
        return false;
    return probe->node->is_first ||
           (point->kind >= PRODUCT &&
            (point->size == 256 || point->size == 1024 || point->size == 4096));
}

void curves_record(struct probe *probe, const struct curves *curves, enum precision precision,
                   int gpu)
{
    char name[64] = "";
    const struct subject subject = {.test = name, .gpu = gpu, .size = curves->wrong_order};
    for (const struct point *point = curves->points; point < curves->points + curves->count;
         point++) {
        if (is_kept(probe, point)) {
            name_test(name, point->kind, precision, gpu);
            point_record(probe, subject, FLOPS, point);
        }
    }
    if (!curves->wrong_order)
        return;
    name_test(name, curves->points[0].kind > PRODUCT ? PRODUCT_WITH_COPIES : PRODUCT, precision,
              gpu);
    probe_fault(probe, subject, "a product of order %" PRId64 " came out wrong",
                curves->wrong_order);
}
