#include "wire.h"

#include <limits.h>

enum { CHUNK_BYTES = 1 << 30 };

static int commit(MPI_Datatype type, struct wire *out)
{
    *out = (struct wire){1, type, true};
    return REAL(Type_commit)(&out->type);
}

int wire_open(int64_t bytes, struct wire *out)
{
    *out = (struct wire){bytes <= INT_MAX ? (int)bytes : 0, MPI_PACKED, false};
    if (bytes <= INT_MAX)
        return MPI_SUCCESS;

    MPI_Datatype parts[2] = {MPI_PACKED, MPI_PACKED};
    const int lengths[2] = {(int)(bytes / CHUNK_BYTES), (int)(bytes % CHUNK_BYTES)};
    const MPI_Aint offsets[2] = {0, bytes - lengths[1]};
    int code = REAL(Type_contiguous)(CHUNK_BYTES, MPI_PACKED, &parts[0]);
    if (code)
        return code;
    MPI_Datatype whole = MPI_DATATYPE_NULL;
    code = REAL(Type_create_struct)(2, lengths, offsets, parts, &whole);
    REAL(Type_free)(&parts[0]);
    return code ? code : commit(whole, out);
}

int wire_open_unpacked(MPI_Count count, MPI_Datatype type, struct wire *out)
{
    *out = (struct wire){count >= 0 && count <= INT_MAX ? (int)count : -1, type, false};
#if HAS_LARGE_COUNTS
    if (count > INT_MAX) {
        MPI_Datatype whole = MPI_DATATYPE_NULL;
        const int code = REAL(Type_contiguous_c)(count, type, &whole);
        return code ? code : commit(whole, out);
    }
#endif
    return MPI_SUCCESS;
}

void wire_close(struct wire *wire)
{
    if (wire->owns_type)
        REAL(Type_free)(&wire->type);
    wire->owns_type = false;
}
