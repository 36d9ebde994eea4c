/* Every collective that has a buffer, in every form that this MPI offers. */
#include "collectives/movement.h"
#include "versions.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): their arguments are types and names */

/* Apply DEFINE(function, form, type of counts, type of offsets, ...) to each form of a call. */
/* clang-format off */
#define EVERY_FORM(DEFINE, Name, Iname, ...)                                                       \
    DEFINE(MPI_##Name, BLOCKING, int, int, __VA_ARGS__)                                            \
    DEFINE(MPI_##Iname, NONBLOCKING, int, int, __VA_ARGS__)                                        \
    AS_OPEN_MPI_EXTENSION(DEFINE(MPIX_##Name##_init, PERSISTENT, int, int, __VA_ARGS__))           \
    SINCE_MPI_4_OR_OPEN_MPI_5(DEFINE(MPI_##Name##_init, PERSISTENT, int, int, __VA_ARGS__))        \
    SINCE_MPI_4(DEFINE(MPI_##Name##_c, BLOCKING, MPI_Count, MPI_Aint, __VA_ARGS__)                 \
                DEFINE(MPI_##Iname##_c, NONBLOCKING, MPI_Count, MPI_Aint, __VA_ARGS__)             \
                DEFINE(MPI_##Name##_init_c, PERSISTENT, MPI_Count, MPI_Aint, __VA_ARGS__))

/* Each shape of side: its parameters, how they fill the side, and what the real call gets. */
#define UNIFORM_PARAMETERS(side, Count, Offset)                                                    \
    void *side##_base, Count side##_count, MPI_Datatype side##_type
#define UNIFORM_FIELDS(side)                                                                       \
    .side = {UNIFORM, (void *)side##_base, .count = side##_count, .type = side##_type}
#define UNIFORM_ARGUMENTS(side) it.side.base, side##_count, it.side.type

#define VARIED_PARAMETERS(side, Count, Offset)                                                     \
    void *side##_base, const Count side##_counts[], const Offset side##_offsets[],                 \
    MPI_Datatype side##_type
#define VARIED_FIELDS(side)                                                                        \
    .side = {VARIED, (void *)side##_base, .counts = NUMBERS(side##_counts),                        \
             .offsets = NUMBERS(side##_offsets), .type = side##_type}
#define VARIED_ARGUMENTS(side) it.side.base, side##_counts, it.side.offsets.values, it.side.type

#define TYPED_PARAMETERS(side, Count, Offset)                                                      \
    void *side##_base, const Count side##_counts[], const Offset side##_offsets[],                 \
    const MPI_Datatype side##_types[]
#define TYPED_FIELDS(side)                                                                         \
    .side = {TYPED, (void *)side##_base, .counts = NUMBERS(side##_counts),                         \
             .offsets = NUMBERS(side##_offsets), .types = side##_types}
#define TYPED_ARGUMENTS(side) it.side.base, side##_counts, it.side.offsets.values, it.side.types

/* Each signature. */
#define EXCHANGE(function, FORM, Count, Offset, PATTERN, SEND, RECEIVE)                            \
    MOVEMENT(function, FORM,                                                                       \
             (const SEND##_PARAMETERS(send, Count, Offset),                                        \
              RECEIVE##_PARAMETERS(receive, Count, Offset), MPI_Comm comm),                        \
             (SEND##_ARGUMENTS(send), RECEIVE##_ARGUMENTS(receive), comm),                         \
             .pattern = PATTERN, .comm = comm, SEND##_FIELDS(send), RECEIVE##_FIELDS(receive))

#define WIDE_EXCHANGE(function, FORM, Count, Offset, ...)                                          \
    EXCHANGE(function, FORM, Count, MPI_Aint, __VA_ARGS__)

#define ROOTED(function, FORM, Count, Offset, PATTERN, SEND, RECEIVE)                              \
    MOVEMENT(function, FORM,                                                                       \
             (const SEND##_PARAMETERS(send, Count, Offset),                                        \
              RECEIVE##_PARAMETERS(receive, Count, Offset), int root, MPI_Comm comm),              \
             (SEND##_ARGUMENTS(send), RECEIVE##_ARGUMENTS(receive), root, comm),                   \
             .pattern = PATTERN, .comm = comm, .root = root,                                       \
             SEND##_FIELDS(send), RECEIVE##_FIELDS(receive))

#define ONE_BUFFER(function, FORM, Count, Offset, PATTERN)                                         \
    MOVEMENT(function, FORM,                                                                       \
             (UNIFORM_PARAMETERS(receive, Count, Offset), int root, MPI_Comm comm),                \
             (UNIFORM_ARGUMENTS(receive), root, comm),                                             \
             .pattern = PATTERN, .comm = comm, .root = root, UNIFORM_FIELDS(receive))

#define OPERANDS(...)                                                                              \
    .send = {UNIFORM, (void *)send_base, .type = type, __VA_ARGS__},                               \
    .receive = {UNIFORM, receive_base, .type = type, __VA_ARGS__}

#define REDUCTION(function, FORM, Count, Offset, PATTERN)                                          \
    MOVEMENT(function, FORM,                                                                       \
             (const void *send_base, void *receive_base, Count count, MPI_Datatype type,           \
              MPI_Op op, MPI_Comm comm),                                                           \
             (it.send.base, it.receive.base, count, type, op, comm),                               \
             .pattern = PATTERN, .comm = comm, OPERANDS(.count = count))

#define ROOTED_REDUCTION(function, FORM, Count, Offset, PATTERN)                                   \
    MOVEMENT(function, FORM,                                                                       \
             (const void *send_base, void *receive_base, Count count, MPI_Datatype type,           \
              MPI_Op op, int root, MPI_Comm comm),                                                 \
             (it.send.base, it.receive.base, count, type, op, root, comm),                         \
             .pattern = PATTERN, .comm = comm, .root = root, OPERANDS(.count = count))

#define VARIED_REDUCTION(function, FORM, Count, Offset, PATTERN)                                   \
    MOVEMENT(function, FORM,                                                                       \
             (const void *send_base, void *receive_base, const Count counts[], MPI_Datatype type,  \
              MPI_Op op, MPI_Comm comm),                                                           \
             (it.send.base, it.receive.base, counts, type, op, comm),                              \
             .pattern = PATTERN, .comm = comm, OPERANDS(.counts = NUMBERS(counts)))

/* NOLINTEND(bugprone-macro-parentheses) */

EVERY_FORM(EXCHANGE, Alltoall, Ialltoall, ALL_TO_ALL, UNIFORM, UNIFORM)
EVERY_FORM(EXCHANGE, Alltoallv, Ialltoallv, ALL_TO_ALL, VARIED, VARIED)
EVERY_FORM(EXCHANGE, Alltoallw, Ialltoallw, ALL_TO_ALL, TYPED, TYPED)

EVERY_FORM(EXCHANGE, Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOUR_ALL_TO_ALL, UNIFORM, UNIFORM)
EVERY_FORM(EXCHANGE, Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOUR_ALL_TO_ALL, VARIED, VARIED)
EVERY_FORM(WIDE_EXCHANGE, Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOUR_ALL_TO_ALL, TYPED, TYPED)
EVERY_FORM(EXCHANGE, Neighbor_allgather, Ineighbor_allgather, NEIGHBOUR_ALL_GATHER, UNIFORM, UNIFORM)
EVERY_FORM(EXCHANGE, Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOUR_ALL_GATHER, UNIFORM, VARIED)

EVERY_FORM(EXCHANGE, Allgather, Iallgather, ALL_GATHER, UNIFORM, UNIFORM)
EVERY_FORM(EXCHANGE, Allgatherv, Iallgatherv, ALL_GATHER, UNIFORM, VARIED)
EVERY_FORM(ROOTED, Gather, Igather, GATHER, UNIFORM, UNIFORM)
EVERY_FORM(ROOTED, Gatherv, Igatherv, GATHER, UNIFORM, VARIED)
EVERY_FORM(ROOTED, Scatter, Iscatter, SCATTER, UNIFORM, UNIFORM)
EVERY_FORM(ROOTED, Scatterv, Iscatterv, SCATTER, VARIED, UNIFORM)
EVERY_FORM(ONE_BUFFER, Bcast, Ibcast, BROADCAST)

EVERY_FORM(ROOTED_REDUCTION, Reduce, Ireduce, REDUCE)
EVERY_FORM(REDUCTION, Allreduce, Iallreduce, ALL_REDUCE)
EVERY_FORM(REDUCTION, Scan, Iscan, ALL_REDUCE)
EVERY_FORM(REDUCTION, Exscan, Iexscan, EXCLUSIVE_SCAN)
EVERY_FORM(REDUCTION, Reduce_scatter_block, Ireduce_scatter_block, REDUCE_SCATTER)
EVERY_FORM(VARIED_REDUCTION, Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER)
/* clang-format on */
