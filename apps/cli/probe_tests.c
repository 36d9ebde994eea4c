#include "probe_tests.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct test_kind kinds[] = {
    {"memory.copy", "memory", "memory copy", true, BY_WORST},
    {"memory.copy", "memory", "memory copy across NUMA", true, BY_WORST},
    {"disk.read", "disk", "scratch read", true, BY_WORST},
    {"disk.write", "disk", "scratch write", true, BY_WORST},
    {"disk.both", "disk", "scratch, both ways", false, NOT_JUDGED},
    {"disk.latency", "disk", "scratch latency", false, NOT_JUDGED},
    {"gemm.cores.d", "gemm", "cores, double", true, BY_SUM},
    {"gemm.cores.s", "gemm", "cores, single", true, BY_SUM},
    {"gemm.cpu_share", "gemm", "time that a core was ours", false, NOT_JUDGED},
    {"gemm.gpu.d", "gemm", "GPU, double", true, BY_WORST},
    {"gemm.gpu.s", "gemm", "GPU, single", true, BY_WORST},
    {"gemm.gpu_with_copies.d", "gemm", "GPU with copies, double", true, NOT_JUDGED},
    {"gemm.gpu_with_copies.s", "gemm", "GPU with copies, single", false, NOT_JUDGED},
    {"offload.order.d", "gemm", "a GPU pays from order", true, NOT_JUDGED},
    {"offload.order.s", "gemm", "the order in single", false, NOT_JUDGED},
    {"offload.intensity.d", "gemm", "a GPU pays from intensity", true, NOT_JUDGED},
    {"offload.intensity.s", "gemm", "the intensity in single", false, NOT_JUDGED},
    {"offload.hiding.d", "gemm", "intensity to hide copies", false, NOT_JUDGED},
    {"offload.hiding.s", "gemm", "to hide them in single", false, NOT_JUDGED},
    {"tile.core.gemm", "core tiles", "gemm on a core", false, NOT_JUDGED},
    {"tile.core.gemm_single", "core tiles", "single gemm on a core", false, NOT_JUDGED},
    {"tile.core.herk", "core tiles", "herk on a core", false, NOT_JUDGED},
    {"tile.core.trsm", "core tiles", "trsm on a core", false, NOT_JUDGED},
    {"tile.core.potrf", "core tiles", "potrf on a core", false, NOT_JUDGED},
    {"tile.core.lu_panel", "core tiles", "LU panel on a core", false, NOT_JUDGED},
    {"tile.core.qr_panel", "core tiles", "QR panel on a core", false, NOT_JUDGED},
    {"tile.core.empty", "core tiles", "empty task on a core", false, NOT_JUDGED},
    {"tile.gpu.gemm", "GPU tiles", "gemm on a GPU", false, NOT_JUDGED},
    {"tile.gpu.gemm_single", "GPU tiles", "single gemm on a GPU", false, NOT_JUDGED},
    {"tile.gpu.herk", "GPU tiles", "herk on a GPU", false, NOT_JUDGED},
    {"tile.gpu.trsm", "GPU tiles", "trsm on a GPU", false, NOT_JUDGED},
    {"tile.gpu.potrf", "GPU tiles", "potrf on a GPU", false, NOT_JUDGED},
    {"tile.gpu.lu_panel", "GPU tiles", "LU panel on a GPU", false, NOT_JUDGED},
    {"tile.gpu.qr_panel", "GPU tiles", "QR panel on a GPU", false, NOT_JUDGED},
    {"copy.to_gpu.pinned", "copy", "to GPU, pinned", true, BY_WORST},
    {"copy.from_gpu.pinned", "copy", "from GPU, pinned", true, BY_WORST},
    {"copy.to_gpu.pageable", "copy", "to GPU, pageable", true, NOT_JUDGED},
    {"copy.from_gpu.pageable", "copy", "from GPU, pageable", false, NOT_JUDGED},
    {"copy.both_ways", "copy", "to and from GPU at once", true, NOT_JUDGED},
    {"copy.within_gpu", "copy", "within a GPU", true, BY_WORST},
    {"copy.between_gpus", "copy", "between GPUs", true, BY_WORST},
    {"copy.latency.to_gpu", "copy", "latency to GPU", true, NOT_JUDGED},
    {"copy.latency.from_gpu", "copy", "latency from GPU", false, NOT_JUDGED},
    {"copy.latency.between_gpus", "copy", "latency between GPUs", false, NOT_JUDGED},
    {"launch.latency", "copy", "kernel launch", true, NOT_JUDGED},
    {"mpi.latency.within_node", "mpi", "latency in a node", true, NOT_JUDGED},
    {"mpi.pingpong.within_node", "mpi", "ping-pong in a node", true, NOT_JUDGED},
    {"mpi.window.within_node", "mpi", "windowed in a node", false, NOT_JUDGED},
    {"mpi.bidirectional.within_node", "mpi", "both ways in a node", false, NOT_JUDGED},
    {"mpi.latency.between_nodes", "mpi", "latency between nodes", true, NOT_JUDGED},
    {"mpi.pingpong.between_nodes", "mpi", "ping-pong between nodes", true, NOT_JUDGED},
    {"mpi.window.between_nodes", "mpi", "windowed between nodes", true, NOT_JUDGED},
    {"mpi.bidirectional.between_nodes", "mpi", "both ways between nodes", false, NOT_JUDGED},
    {"mpi.gpu.latency", "mpi", "latency, GPU buffers", false, NOT_JUDGED},
    {"mpi.gpu.pingpong", "mpi", "ping-pong, GPU buffers", true, NOT_JUDGED},
    {"mpi.barrier", "mpi", "barrier", true, NOT_JUDGED},
    {"mpi.allreduce", "mpi", "allreduce", true, NOT_JUDGED},
    {"mpi.reduce", "mpi", "reduce", false, NOT_JUDGED},
    {"mpi.broadcast", "mpi", "broadcast", false, NOT_JUDGED},
    {"mpi.alltoall", "mpi", "all-to-all", false, NOT_JUDGED},
    {"mpi.overlap", "mpi", "overlap with arithmetic", true, NOT_JUDGED},
    {"pair.latency", "pairs", "latency of pairs", true, BY_MEDIAN},
    {"pair.bandwidth", "pairs", "bandwidth of pairs", true, BY_MEDIAN},
    {"pattern.ep", "patterns", "NAS EP", true, NOT_JUDGED},
    {"pattern.halo", "patterns", "halo exchange", true, NOT_JUDGED},
    {"pattern.transpose", "patterns", "transpose", true, NOT_JUDGED},
};

enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

int test_place(const char *test, bool crosses_numa)
{
    int place = 0;
    while (place < KIND_COUNT && strcmp(kinds[place].test, test) != 0)
        place++;
    return place + (place == 0 && crosses_numa);
}

struct test_kind test_kind(int place, const char *test)
{
    return place < KIND_COUNT ? kinds[place]
                              : (struct test_kind){test, "", test, false, NOT_JUDGED};
}

bool less_is_better(const char *unit)
{
    return strcmp(unit, "s") == 0 || strcmp(unit, "order") == 0 || strcmp(unit, "flop/B") == 0;
}

static struct words with_unit(double value, const char *prefix, const char *unit)
{
    struct words words;
    const bool is_whole = fabs(value) >= 100 && fabs(value) < 1e9;
    snprintf(words.text, sizeof words.text, is_whole ? "%.0f%s%s%s" : "%.3g%s%s%s", value,
             *unit && *unit != '%' ? " " : "", prefix, unit);
    return words;
}

struct words quantity_words(double value, const char *unit)
{
    static const char *const small[] = {"", "m", "u", "n"};
    static const char *const large[] = {"", "k", "M", "G", "T", "P"};
    if (strcmp(unit, "share") == 0)
        return with_unit(round(100 * value), "", "%");
    if (strcmp(unit, "order") == 0)
        return with_unit(value, "", "");
    int step = 0;
    if (strcmp(unit, "s") == 0) {
        for (; value > 0 && value < 0.9995 && step < 3; step++)
            value *= 1000;
        return with_unit(value, small[step], unit);
    }
    for (; value >= 999.5 && step < 5; step++)
        value /= 1000;
    return with_unit(value, large[step], strcmp(unit, "flop/s") == 0 ? "Flop/s" : unit);
}

struct words bytes_words(double bytes)
{
    static const char *const prefixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    int step = 0;
    for (; bytes >= 1024 && step < 5; step++)
        bytes /= 1024;
    return with_unit(bytes, prefixes[step], "B");
}

bool sizes_are_orders(const char *unit)
{
    return strcmp(unit, "flop/s") == 0;
}

struct words size_words(int64_t size, const char *unit)
{
    struct words words = {""};
    if (size && !sizes_are_orders(unit))
        return bytes_words((double)size);
    if (size)
        snprintf(words.text, sizeof words.text, "n = %lld", (long long)size);
    return words;
}
