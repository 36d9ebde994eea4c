/* The probe on a real GPU, against plain loops over the driver and cuBLAS at the same sizes. */
#include "gpu/nvidia.h"
#include "gpu/probing.h"
#include "support/ours.h"
#include "support/random.h"
#include "support/table.h"

#include <stdio.h>

enum { LATENCY_BYTES = 8, PIECE_COUNT = 1 << 22 /* doubles, as in the probe's largest copy */ };

struct plain {
    CUstream stream;
    cublasHandle_t blas;
    double *host;
    CUdeviceptr from, to;
};

static void queue(const struct plain *plain, int row, int64_t size)
{
    const int n = (int)size;
    const double *A = (const double *)plain->from;
    if (row == PRODUCT)
        NVIDIA(cublasDgemm, plain->blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &(double){1}, A, n, A,
               n, &(double){0}, (double *)plain->to, n);
    else if (row == DOWNLOAD)
        NVIDIA(cuMemcpyDtoHAsync, plain->host, plain->from, (size_t)size, plain->stream);
    else if (row == WITHIN)
        NVIDIA(cuMemcpyDtoDAsync, plain->to, plain->from, (size_t)size, plain->stream);
    else
        NVIDIA(cuMemcpyHtoDAsync, plain->to, plain->host, (size_t)size, plain->stream);
}

static double seconds_each(const struct plain *plain, int row, int64_t size, double seconds)
{
    double start = 0;
    int calls = -1; /* the first warms up */
    for (; calls < 1 || now() - start < seconds; calls++) {
        queue(plain, row, size);
        NVIDIA(cuStreamSynchronize, plain->stream);
        start = calls < 0 ? now() : start;
    }
    return (now() - start) / calls;
}

static void fill(struct plain *plain, size_t bytes)
{
    const size_t piece = PIECE_COUNT * sizeof(double);
    bytes = (bytes + piece - 1) / piece * piece;
    NVIDIA(cuMemAlloc, &plain->from, bytes);
    NVIDIA(cuMemAlloc, &plain->to, bytes);
    for (size_t at = 0; at < bytes; at += piece)
        NVIDIA(cuMemcpyHtoDAsync, plain->from + at, plain->host, piece, plain->stream);
}

static void run_peers(struct plain *plain, struct probing *probing, double seconds)
{
    static const int rows[] = {UPLOAD, DOWNLOAD, WITHIN, COPY_LATENCY, PRODUCT};
    const int64_t n = probing->sizes[PRODUCT];
    const size_t matrix = (size_t)(n * n) * sizeof(double);
    const size_t within = (size_t)probing->sizes[WITHIN];
    fill(plain, matrix > within ? matrix : within);
    for (const int *row = rows; row < rows + COUNT_OF(rows); row++) {
        const int64_t size = *row == COPY_LATENCY ? LATENCY_BYTES : probing->sizes[*row];
        const double each = seconds_each(plain, *row, size, seconds);
        const double amount = (double)(*row == PRODUCT ? 2 * n * n * n : size);
        struct side *peer = &probing->peers[*row];
        snprintf(peer->name, sizeof peer->name, "a plain loop");
        peer->figures[peer->count++] = *row == COPY_LATENCY ? 1e6 * each : 1e-9 * amount / each;
    }
    NVIDIA(cuMemFree, plain->from);
    NVIDIA(cuMemFree, plain->to);
}

int main(int argc, char **argv)
{
    static struct probing probing;
    const struct options options = probing_options(argc, argv);
    const char *missing = nvidia_open();
    if (missing) {
        table_note("gpu probe: unmeasured: %s", missing);
        return EXIT_UNMEASURED;
    }
    const bool is_real = note_gpu("gpu probe");
    struct plain plain = {.host = pinned_create(PIECE_COUNT)};
    for (int64_t i = 0; i < PIECE_COUNT; i++)
        plain.host[i] = random_element(1, i, 0);
    NVIDIA(cuStreamCreate, &plain.stream, CU_STREAM_NON_BLOCKING);
    NVIDIA(cublasCreate, &plain.blas);
    NVIDIA(cublasSetStream, plain.blas, plain.stream);
    for (int run = 0; run < options.pairs; run++) {
        sluice_flow *flow = gpu_flow_create(0); /* it takes nearly all of the memory */
        probing_run(&probing, flow, &options);
        check(sluice_flow_destroy(flow));
        run_peers(&plain, &probing, (double)options.size / 50);
    }
    NVIDIA(cublasDestroy, plain.blas);
    NVIDIA(cuStreamDestroy, plain.stream);
    NVIDIA(cuMemFreeHost, plain.host);
    if (probing.faults)
        die("the probe found %d wrong copies or products; `sluice probe` names them",
            probing.faults);
    probing_print(&probing, "gpu probe", 0.15, options.judged && is_real);
    return 0;
}
