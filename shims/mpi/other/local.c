/* Calls in which MPI computes with a buffer on the CPU, so that GPU memory is always staged. */
#include "collectives/movement.h"
#include "versions.h"

/* What is left of a buffer of external data, from `position` on. */
static struct side external_side(const void *packed, MPI_Count room, MPI_Count position,
                                 bool is_written)
{
    const MPI_Count bytes = packed && position >= 0 && position < room ? room - position : 0;
    return (struct side)SIDE_OF((uintptr_t)packed + position, bytes, MPI_BYTE, .is_read = true,
                                .is_written = is_written);
}

static void *before(void *staged, MPI_Count position)
{
    return (void *)((uintptr_t)staged - position);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): their arguments are types and names */
/* clang-format off */

#define POSITION (position ? *position : 0)

#define REDUCE_LOCAL(function, Count)                                                              \
    MOVEMENT(function, BLOCKING,                                                                   \
             (const void *in, void *in_out, Count count, MPI_Datatype type, MPI_Op op),            \
             (it.send.base, it.receive.base, count, type, op),                                     \
             .pattern = LOCAL, .comm = COMM_FOR_ERRORS,                                            \
             .send = SIDE_OF(in, count, type, .is_read = true),                                    \
             .receive = SIDE_OF(in_out, count, type, .is_read = true, .is_written = true))

#define PACK_EXTERNAL(function, Count, Size)                                                       \
    MOVEMENT(function, BLOCKING,                                                                   \
             (const char datarep[], const void *base, Count count, MPI_Datatype type, void *packed,   \
              Size room, Size *position),                                                          \
             (datarep, it.send.base, count, type, before(it.receive.base, POSITION), room, position), \
             .pattern = LOCAL, .comm = COMM_FOR_ERRORS,                                            \
             .send = SIDE_OF(base, count, type, .is_read = true),                                  \
             .receive = external_side(packed, room, POSITION, true))

#define UNPACK_EXTERNAL(function, Count, Size)                                                     \
    MOVEMENT(function, BLOCKING,                                                                   \
             (const char datarep[], const void *packed, Size room, Size *position, void *base,        \
              Count count, MPI_Datatype type),                                                     \
             (datarep, before(it.send.base, POSITION), room, position, it.receive.base, count, type), \
             .pattern = LOCAL, .comm = COMM_FOR_ERRORS,                                            \
             .send = external_side(packed, room, POSITION, false),                                 \
             .receive = SIDE_OF(base, count, type, .is_written = true))

/* NOLINTEND(bugprone-macro-parentheses) */

REDUCE_LOCAL(MPI_Reduce_local, int)
PACK_EXTERNAL(MPI_Pack_external, int, MPI_Aint)
UNPACK_EXTERNAL(MPI_Unpack_external, int, MPI_Aint)
SINCE_MPI_4(REDUCE_LOCAL(MPI_Reduce_local_c, MPI_Count)
            PACK_EXTERNAL(MPI_Pack_external_c, MPI_Count, MPI_Count)
            UNPACK_EXTERNAL(MPI_Unpack_external_c, MPI_Count, MPI_Count))
/* clang-format on */
