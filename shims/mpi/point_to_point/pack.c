/*
 * MPI_Pack and MPI_Unpack, with either buffer on a GPU or on the host. The packed form is MPI's
 * own, as MPI_Init has checked, so MPI_Pack_size needs no help.
 */
#include "staging.h"

struct packing {
    struct buffer items;
    struct buffer packed; /* the bytes that the items fill */
    bool unpacks;
    bool fits;
};

/* Both are in one memory. */
static sluice_status copy_directly(const struct packing *p)
{
    struct staging staging = staging_in(p->packed.first, p->packed.bytes, p->packed.gpu);
    sluice_status status = p->unpacks ? staging_unpack(&staging, 0, p->items.bytes, &p->items)
                                      : staging_pack(&staging, 0, &p->items);
    if (!status)
        status = staging_wait(&staging);
    staging_close(&staging);
    return status;
}

static sluice_status copy_through_pinned(const struct buffer *from, const struct buffer *to)
{
    struct staging staging;
    sluice_status status = staging_open(STAGING_PINNED, from->gpu == ON_HOST ? to->gpu : from->gpu,
                                        to->bytes, &staging);
    if (!status)
        status = staging_pack(&staging, 0, from);
    if (!status)
        status = staging_wait(&staging);
    if (!status)
        status = staging_unpack(&staging, 0, to->bytes, to);
    if (!status)
        status = staging_wait(&staging);
    staging_close(&staging);
    return status;
}

static sluice_status copy(const struct packing *p)
{
    if (!p->fits)
        return sluice_fail(SLUICE_EINVAL, "the packed buffer is too small for %lld more bytes",
                           (long long)p->items.bytes);
    if (p->items.gpu == p->packed.gpu)
        return copy_directly(p);
    return p->unpacks ? copy_through_pinned(&p->packed, &p->items)
                      : copy_through_pinned(&p->items, &p->packed);
}

/* What the shim cannot do goes to MPI, unless MPI would touch memory that it cannot read. */
static bool is_ours(const struct packing *p)
{
    if (!p->packed.is_valid || p->items.bytes == 0)
        return false;
    if (p->items.gpu == ON_HOST && p->packed.gpu == ON_HOST)
        return p->fits && p->items.route == ROUTE_PACKED;
    return !shim.is_cuda_aware || (p->fits && p->items.items.layout && !p->items.obstacle);
}

static void close_packing(struct packing *p)
{
    buffer_close(&p->items);
    buffer_close(&p->packed);
}

static bool takes(struct packing *p, const void *base, MPI_Count count, MPI_Datatype type,
                  const char *packed, MPI_Count size, MPI_Count position)
{
    if (!packed || position < 0 || size <= position)
        return false;
    if (buffer_classify(base, count, type, &p->items) == ROUTE_NATIVE) {
        if (sluice_gpu_of(packed + position) == ON_HOST)
            return false;
        buffer_open(base, count, type, &p->items);
    }
    p->fits = p->items.bytes <= size - position;
    buffer_open(packed + position, p->items.bytes, MPI_PACKED, &p->packed);
    if (is_ours(p))
        return true;
    close_packing(p);
    return false;
}

static int run(struct packing *p, struct call *call, MPI_Comm comm)
{
    const int code = shim_check(call, comm, copy(p));
    if (!code)
        shim_took(call, p->items.bytes);
    close_packing(p);
    return code;
}

#define DEFINE_PACKING(name, parameters, arguments, Count, is_unpack)                              \
    SHIM_CALL(name, parameters, arguments)                                                         \
    {                                                                                              \
        struct packing packing;                                                                    \
        if (!position || comm == MPI_COMM_NULL ||                                                  \
            !takes(&packing, base, count, type, packed, size, *position))                          \
            return REAL(name)(SHIM_LIST arguments);                                                \
        packing.unpacks = is_unpack;                                                               \
        const int code = run(&packing, call, comm);                                                \
        if (!code)                                                                                 \
            *position += (Count)packing.items.bytes;                                               \
        return code;                                                                               \
    }

#define DEFINE_PACKS(suffix, Count)                                                                \
    DEFINE_PACKING(Pack##suffix,                                                                   \
                   (const void *base, Count count, MPI_Datatype type, void *packed, Count size,    \
                    Count position[], MPI_Comm comm),                                              \
                   (base, count, type, packed, size, position, comm), Count, false)                \
    DEFINE_PACKING(Unpack##suffix,                                                                 \
                   (const void *packed, Count size, Count position[], void *base, Count count,     \
                    MPI_Datatype type, MPI_Comm comm),                                             \
                   (packed, size, position, base, count, type, comm), Count, true)

DEFINE_PACKS(, int)
#if HAS_LARGE_COUNTS
DEFINE_PACKS(_c, MPI_Count)
#endif
