/* Every collective with a buffer must do what the real MPI does on the host. */
#include "cases.h"
#include "trial.h"

enum { MOST_BLOCKS = 8 };

/* The arguments of a v or w form. Blocks lie in reverse order, with room between them. */
struct blocks {
    count_type counts[MOST_BLOCKS];
    offset_type offsets[MOST_BLOCKS], byte_offsets[MOST_BLOCKS];
    MPI_Aint wide_offsets[MOST_BLOCKS];
    MPI_Datatype types[MOST_BLOCKS];
};

/* Block i has `counts(me, i)` elements, at most 3. */
static struct blocks blocks_of(const struct trial *t, enum role role, int (*counts)(int, int))
{
    /* Blocks of different types each need their own stretch; the transposing one is too long. */
    enum { STRETCH = 100 * sizeof(int) };
    struct blocks blocks;
    for (int i = 0; i < MOST_BLOCKS; i++) {
        blocks.counts[i] = counts(t->rank, i);
        blocks.offsets[i] = 4 * (3 - i);
        blocks.byte_offsets[i] = (3 - i) * STRETCH;
        blocks.wide_offsets[i] = blocks.byte_offsets[i];
        MPI_Aint lower = 0;
        MPI_Aint extent = 0;
        MPI_Type_get_extent(t->types[(i + role) % TYPE_KINDS], &lower, &extent);
        blocks.types[i] = t->types[(i + role + (extent == sizeof(int))) % TYPE_KINDS];
    }
    return blocks;
}

static int by_pair(int me, int peer)
{
    return (me + peer + 2) % 4;
}

static int by_peer(int me, int peer)
{
    (void)me;
    return (peer + 3) % 4;
}

static int always_two(int me, int peer)
{
    (void)me;
    (void)peer;
    return 2;
}

static const void *sent(const struct trial *t)
{
    return t->is_in_place ? MPI_IN_PLACE : t->send;
}

static void alltoall(struct trial *t)
{
    RUN(t, Alltoall, Ialltoall, sent(t), 3, t->types[0], t->receive, 3, t->types[1], t->comm);
}

static void empty_alltoall(struct trial *t)
{
    RUN(t, Alltoall, Ialltoall, sent(t), 0, t->types[0], t->receive, 0, t->types[1], t->comm);
}

static void alltoallv(struct trial *t)
{
    const struct blocks b = blocks_of(t, SENT, by_pair);
    RUN(t, Alltoallv, Ialltoallv, sent(t), b.counts, b.offsets, t->types[0], t->receive, b.counts,
        b.offsets, t->types[1], t->comm);
}

static void alltoallw(struct trial *t)
{
    const struct blocks s = blocks_of(t, SENT, by_pair);
    const struct blocks r = blocks_of(t, RECEIVED, by_pair);
    RUN(t, Alltoallw, Ialltoallw, sent(t), s.counts, s.byte_offsets, s.types, t->receive, r.counts,
        r.byte_offsets, r.types, t->comm);
}

static MPI_Datatype at_address(const int *address, MPI_Datatype element)
{
    MPI_Aint offset = 0;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Get_address(address, &offset);
    MPI_Type_create_hindexed_block(1, 1, &offset, element, &type);
    MPI_Type_commit(&type);
    return type;
}

/* Odd and even blocks are in different arrays, so on the host and the GPU at once. */
static void alltoallw_from_bottom(struct trial *t)
{
    struct blocks s = blocks_of(t, SENT, always_two);
    struct blocks r = blocks_of(t, RECEIVED, always_two);
    const offset_type zeros[MOST_BLOCKS] = {0};
    for (int i = 0; i < t->peers; i++) {
        s.types[i] = at_address((i % 2 ? t->send : t->receive) - 100 * (i + 1), s.types[i]);
        r.types[i] = at_address((i % 2 ? t->receive : t->send) + 100 * (i + 1), r.types[i]);
    }
    RUN(t, Alltoallw, Ialltoallw, t->is_in_place ? MPI_IN_PLACE : MPI_BOTTOM, s.counts, zeros,
        s.types, MPI_BOTTOM, r.counts, zeros, r.types, t->comm);
    for (int i = 0; i < t->peers; i++) {
        MPI_Type_free(&s.types[i]);
        MPI_Type_free(&r.types[i]);
    }
}

static void allgather(struct trial *t)
{
    RUN(t, Allgather, Iallgather, sent(t), 3, t->types[0], t->receive, 3, t->types[1], t->comm);
}

static void allgatherv(struct trial *t)
{
    const struct blocks b = blocks_of(t, RECEIVED, by_peer);
    RUN(t, Allgatherv, Iallgatherv, sent(t), b.counts[t->rank], t->types[0], t->receive, b.counts,
        b.offsets, t->types[1], t->comm);
}

/* What only the root passes is nonsense on the other ranks. */
#define AT_ROOT(t, value, otherwise) ((t)->is_root ? (value) : (otherwise))

static void gather(struct trial *t)
{
    RUN(t, Gather, Igather, AT_ROOT(t, sent(t), t->send), 3, t->types[0], t->receive,
        AT_ROOT(t, 3, 1 << 20), t->types[1], t->root, t->comm);
}

static void gatherv(struct trial *t)
{
    const struct blocks b = blocks_of(t, RECEIVED, by_peer);
    RUN(t, Gatherv, Igatherv, AT_ROOT(t, sent(t), t->send), b.counts[t->rank], t->types[0],
        t->receive, AT_ROOT(t, b.counts, NULL), AT_ROOT(t, b.offsets, NULL), t->types[1], t->root,
        t->comm);
}

static void *scattered(const struct trial *t)
{
    return t->is_in_place && t->is_root ? MPI_IN_PLACE : t->receive;
}

static void scatter(struct trial *t)
{
    RUN(t, Scatter, Iscatter, t->send, AT_ROOT(t, 3, 1 << 20), t->types[0], scattered(t), 3,
        t->types[1], t->root, t->comm);
}

static void scatterv(struct trial *t)
{
    const struct blocks b = blocks_of(t, SENT, by_peer);
    RUN(t, Scatterv, Iscatterv, t->send, AT_ROOT(t, b.counts, NULL), AT_ROOT(t, b.offsets, NULL),
        t->types[0], scattered(t), b.counts[t->rank], t->types[1], t->root, t->comm);
}

/* Long enough for Open MPI to cut it, at whole elements, into the segments that the test sets. */
static void bcast(struct trial *t)
{
    RUN(t, Bcast, Ibcast, t->receive, 11, t->types[0], t->root, t->comm);
}

static MPI_Datatype vector;
static MPI_Op add_vectors;

/* It must be given the program's type, with its gaps. */
static void add(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    require(*type == vector, "the operation got another type");
    for (int i = 0; i < *count * 8; i++)
        if (i % 8 % 3 != 2)
            ((int *)in_out)[i] += ((int *)in)[i];
}

/* Reductions run both on MPI's own types and on one with gaps. */
static struct {
    MPI_Datatype type;
    MPI_Op op;
} operands;

static void reduce(struct trial *t)
{
    RUN(t, Reduce, Ireduce, AT_ROOT(t, sent(t), t->send), t->receive, 5, operands.type, operands.op,
        t->root, t->comm);
}

static void allreduce(struct trial *t)
{
    RUN(t, Allreduce, Iallreduce, sent(t), t->receive, 5, operands.type, operands.op, t->comm);
}

static void scan(struct trial *t)
{
    RUN(t, Scan, Iscan, sent(t), t->receive, 5, operands.type, operands.op, t->comm);
}

static void exscan(struct trial *t)
{
    RUN(t, Exscan, Iexscan, sent(t), t->receive, 5, operands.type, operands.op, t->comm);
}

/* MPI may leave anything beyond the result of a reduction in place, so both runs forget that. */
static void forget_the_rest(const struct trial *t, int count)
{
    MPI_Aint lower = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(operands.type, &lower, &extent);
    if (t->is_in_place)
        arena_refill_from(t->places[RECEIVED], RECEIVED, (int)(count * extent / sizeof(int)));
}

static void reduce_scatter_block(struct trial *t)
{
    const int count = 6 / t->ranks; /* both groups of an intercommunicator send as much */
    RUN(t, Reduce_scatter_block, Ireduce_scatter_block, sent(t), t->receive, count, operands.type,
        operands.op, t->comm);
    forget_the_rest(t, count);
}

static void reduce_scatter(struct trial *t)
{
    const count_type shares[][3] = {{6}, {2, 4}, {1, 0, 5}};
    const count_type *counts = shares[t->ranks - 1];
    RUN(t, Reduce_scatter, Ireduce_scatter, sent(t), t->receive, counts, operands.type, operands.op,
        t->comm);
    forget_the_rest(t, (int)counts[t->rank]);
}

static void neighbor_allgather(struct trial *t)
{
    RUN(t, Neighbor_allgather, Ineighbor_allgather, t->send, 2, t->types[0], t->receive, 2,
        t->types[1], t->comm);
}

static void neighbor_allgatherv(struct trial *t)
{
    const struct blocks b = blocks_of(t, RECEIVED, always_two);
    RUN(t, Neighbor_allgatherv, Ineighbor_allgatherv, t->send, 2, t->types[0], t->receive, b.counts,
        b.offsets, t->types[1], t->comm);
}

static void neighbor_alltoall(struct trial *t)
{
    RUN(t, Neighbor_alltoall, Ineighbor_alltoall, t->send, 2, t->types[0], t->receive, 2,
        t->types[1], t->comm);
}

static void neighbor_alltoallv(struct trial *t)
{
    const struct blocks b = blocks_of(t, SENT, always_two);
    RUN(t, Neighbor_alltoallv, Ineighbor_alltoallv, t->send, b.counts, b.offsets, t->types[0],
        t->receive, b.counts, b.offsets, t->types[1], t->comm);
}

static void neighbor_alltoallw(struct trial *t)
{
    const struct blocks s = blocks_of(t, SENT, always_two);
    const struct blocks r = blocks_of(t, RECEIVED, always_two);
    RUN(t, Neighbor_alltoallw, Ineighbor_alltoallw, t->send, s.counts, s.wide_offsets, s.types,
        t->receive, r.counts, r.wide_offsets, r.types, t->comm);
}

static void compare_movements(struct setting setting)
{
    COMPARE(alltoall, setting);
    COMPARE(alltoallv, setting);
    COMPARE(alltoallw, setting);
    COMPARE(alltoallw_from_bottom, setting);
    COMPARE(allgather, setting);
    COMPARE(allgatherv, setting);
    COMPARE(gather, setting);
    COMPARE(gatherv, setting);
    COMPARE(scatter, setting);
    COMPARE(scatterv, setting);
    if (!setting.is_in_place)
        COMPARE(bcast, setting);
}

static void compare_reductions(struct setting setting, bool has_scans)
{
    for (int has_gaps = 0; has_gaps < 2; has_gaps++) {
        operands.type = has_gaps ? vector : MPI_INT;
        operands.op = has_gaps ? add_vectors : MPI_SUM;
        COMPARE(reduce, setting);
        COMPARE(allreduce, setting);
        COMPARE(reduce_scatter, setting);
        if (has_scans) {
            COMPARE(reduce_scatter_block, setting);
            COMPARE(scan, setting);
            COMPARE(exscan, setting);
        }
    }
}

/* Even without the shim, MPICH 4.0 reads unset counts if a rank has more sources than targets. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000 && !LARGE_COUNTS
enum { W_FORM_TAKES_ANY_DEGREES = false };
#else
enum { W_FORM_TAKES_ANY_DEGREES = true };
#endif

static void compare_neighbours(MPI_Comm comm, bool are_degrees_equal)
{
    const struct setting setting = {.comm = comm};
    COMPARE(neighbor_allgather, setting);
    COMPARE(neighbor_allgatherv, setting);
    COMPARE(neighbor_alltoall, setting);
    COMPARE(neighbor_alltoallv, setting);
    if (are_degrees_equal || W_FORM_TAKES_ANY_DEGREES)
        COMPARE(neighbor_alltoallw, setting);
    MPI_Comm_free(&comm);
}

static void test_among_all_ranks(void **state)
{
    (void)state;
    const struct setting setting = {.comm = MPI_COMM_WORLD};
    compare_movements(setting);
    compare_reductions(setting, true);
    COMPARE(empty_alltoall, setting);
}

static void test_in_place(void **state)
{
    (void)state;
    const struct setting setting = {.comm = MPI_COMM_WORLD, .is_in_place = true};
    compare_movements(setting);
    compare_reductions(setting, true);
}

/* The last rank is a group by itself. */
static void test_between_groups(void **state)
{
    (void)state;
    const int last = rig.ranks - 1;
    MPI_Comm group = MPI_COMM_NULL;
    struct setting setting = {.comm = MPI_COMM_NULL};
    MPI_Comm_split(MPI_COMM_WORLD, rig.rank == last, 0, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rig.rank == last ? 0 : last, 0, &setting.comm);
    compare_movements(setting);
    compare_reductions(setting, false);
    MPI_Comm_free(&setting.comm);
    MPI_Comm_free(&group);
}

/* Each rank has MPI_PROC_NULL on at least two of its four sides. */
static void test_on_a_grid_with_edges(void **state)
{
    (void)state;
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){1, rig.ranks}, (int[]){0, 0}, 0, &grid);
    compare_neighbours(grid, true);
}

static void test_on_a_star(void **state)
{
    (void)state;
    const int ends[][3] = {{1, 2}, {2, 3, 4}};
    const int edges[][4] = {{1, 0}, {1, 2, 0, 0}};
    MPI_Comm star = MPI_COMM_NULL;
    MPI_Graph_create(MPI_COMM_WORLD, rig.ranks, ends[rig.ranks - 2], edges[rig.ranks - 2], 0,
                     &star);
    compare_neighbours(star, true);
}

/* Each rank sends to itself and those after it, so its two degrees differ. */
static void test_on_a_directed_graph(void **state)
{
    (void)state;
    const int ranks[] = {0, 1, 2};
    const int weights[] = {1, 1, 1};
    MPI_Comm graph = MPI_COMM_NULL;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, rig.rank + 1, ranks, weights,
                                   rig.ranks - rig.rank, ranks + rig.rank, weights, MPI_INFO_NULL,
                                   0, &graph);
    compare_neighbours(graph, false);
}

static void test_all_blocks_share_a_launch(void **state)
{
    (void)state;
    if (!rig.has_gpu)
        return;
    enum { BLOCKS = 26 };
    int selves[BLOCKS] = {0};
    int ones[BLOCKS];
    MPI_Aint offsets[BLOCKS];
    MPI_Datatype types[BLOCKS];
    struct snapshot expected = arena_filled(RECEIVED, 0);
    for (int i = 0; i < BLOCKS; i++) {
        ones[i] = 1;
        offsets[i] = 8 * (MPI_Aint)sizeof(int) * i;
        types[i] = i % 2 ? vector : MPI_INT;
        for (int j = 0; j < (i % 2 ? 8 : 1); j++)
            if (j % 3 != 2)
                middle(&expected)[8 * i + j] = arena_value(rig.rank, SENT, 0, 8 * i + j);
    }
    MPI_Comm loops = MPI_COMM_NULL;
    MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, BLOCKS, selves, ones, BLOCKS, selves, ones,
                                   MPI_INFO_NULL, 0, &loops);
    arena_fill(GPU, SENT, 0);
    arena_fill(GPU, RECEIVED, 0);
    const int64_t before = gpu_launches();
    assert_mpi(MPI_Neighbor_alltoallw(arena(GPU, SENT), ones, offsets, types, arena(GPU, RECEIVED),
                                      ones, offsets, types, loops));
    assert_int_equal(gpu_launches() - before, 2); /* one packs, one unpacks */
    assert_arena(GPU, RECEIVED, &expected, "26 blocks");
    MPI_Comm_free(&loops);
}

int test_collectives(void)
{
    require(rig.ranks == 2 || rig.ranks == 3, "run it on 2 or 3 ranks");
    vector = make_vector();
    MPI_Op_create(add, 1, &add_vectors);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_among_all_ranks),
        cmocka_unit_test(test_in_place),
        cmocka_unit_test(test_between_groups),
        cmocka_unit_test(test_on_a_grid_with_edges),
        cmocka_unit_test(test_on_a_star),
        cmocka_unit_test(test_on_a_directed_graph),
        cmocka_unit_test(test_all_blocks_share_a_launch),
    };
    const int failures = cmocka_run_group_tests_name("collectives", tests, NULL, NULL);
    MPI_Op_free(&add_vectors);
    MPI_Type_free(&vector);
    return failures;
}
