#include "transport/link.h"

#include "gpu/nvidia.h"
#include "support/program.h"

#include <stdlib.h>

enum { PIECE_BYTES = 256 << 20 };
enum { UP, DOWN, WAYS };

struct link {
    int64_t bytes, piece;
    void *host[WAYS];
    CUdeviceptr device[WAYS];
    CUstream streams[WAYS];
};

struct link *link_create(int64_t bytes)
{
    struct link *link = allocate(1, sizeof *link);
    link->bytes = bytes;
    link->piece = bytes < PIECE_BYTES ? bytes : PIECE_BYTES;
    for (int way = 0; way < WAYS; way++) {
        NVIDIA(cuMemHostAlloc, &link->host[way], (size_t)link->piece, 0);
        NVIDIA(cuMemAlloc, &link->device[way], (size_t)link->piece);
        NVIDIA(cuStreamCreate, &link->streams[way], CU_STREAM_NON_BLOCKING);
    }
    return link;
}

void link_destroy(struct link *link)
{
    for (int way = 0; way < WAYS; way++) {
        NVIDIA(cuStreamDestroy, link->streams[way]);
        NVIDIA(cuMemFree, link->device[way]);
        NVIDIA(cuMemFreeHost, link->host[way]);
    }
    free(link);
}

double link_time(const void *link_run)
{
    const struct link_run *run = link_run;
    const struct link *link = run->link;
    const double start = now();
    for (int64_t left = link->bytes; left > 0; left -= link->piece) {
        const size_t bytes = (size_t)(left < link->piece ? left : link->piece);
        if (run->uploads)
            NVIDIA(cuMemcpyHtoDAsync, link->device[UP], link->host[UP], bytes, link->streams[UP]);
        if (run->downloads)
            NVIDIA(cuMemcpyDtoHAsync, link->host[DOWN], link->device[DOWN], bytes,
                   link->streams[DOWN]);
    }
    for (int way = 0; way < WAYS; way++)
        NVIDIA(cuStreamSynchronize, link->streams[way]);
    return 1e3 * (now() - start);
}
