#include "exchanges.h"

#include "packs.h"

enum { MESSAGES = 40, TAGS = 3, ROUNDS = 2, ROW = 3001, LONG_MESSAGES = 3, LONG_ROWS = 400 };

/* One end of a message. */
struct end {
    int number;
    struct random_type type;
    struct region region;
};

struct side {
    int count;
    struct end ends[MESSAGES];
    sluice_message messages[MESSAGES];
};

/* `rows` items of `row` bytes, `pitch` apart. With `as_one`, they make a single item. */
static void make_rows(int rows, int row, int pitch, bool as_one, struct random_type *out)
{
    *out = (struct random_type){.count = as_one ? 1 : rows, .size = (int64_t)rows * row};
    snprintf(out->text, sizeof out->text, "%d rows of %d, %d apart", rows, row, pitch);
    MPI_Datatype bytes = MPI_DATATYPE_NULL;
    MPI_Type_vector(as_one ? rows : 1, row, pitch, MPI_BYTE, &bytes);
    MPI_Type_create_resized(bytes, 0, pitch, &out->handle);
    MPI_Type_free(&bytes);
    out->map = calloc((size_t)out->size + 1, sizeof *out->map);
    require(out->map, "no memory");
    for (int64_t byte = 0; byte < out->size; byte++)
        out->map[byte] = byte / row * pitch + byte % row;
    out->first = min64(0, (int64_t)(rows - 1) * pitch);
    out->end = max64(0, (int64_t)(rows - 1) * pitch) + row;
}

/* Both ends get the same size from `shared`, and their own layout from `seed`. */
static void make_type(int number, uint64_t shared, uint64_t *seed, struct random_type *out)
{
    if (number < LONG_MESSAGES) {
        const int row = random_below(seed, 3) ? ROW : LONG_ROWS; /* too short to stay in place */
        const int pitches[] = {row, row + 7, -row - 7};
        const int pitch = pitches[random_below(seed, COUNT_OF(pitches))];
        make_rows(LONG_ROWS * ROW / row, row, pitch, random_below(seed, 2), out);
        return;
    }
    random_type_make_receivable(shared, out);
    const int size = (int)out->size;
    if (random_below(seed, 2)) {
        random_type_free(out);
        make_rows(size, 1, 1 + random_below(seed, 2), random_below(seed, 2), out);
    }
}

static void add_end(struct side *side, const struct site *site, int number, sluice_message message,
                    uint64_t shared, uint64_t seed)
{
    struct end end = {.number = number};
    make_type(number, shared, &seed, &end.type);
    end.region = region_make(random_below(&seed, 3) ? site : &host_site, end.type.first,
                             end.type.end, &seed);
    message.items =
        sluice_items_at(region_base(&end.region), end.type.count, layout_of(end.type.handle));
    side->ends[side->count] = end;
    side->messages[side->count++] = message;
}

static void make_sides(const struct site *site, uint64_t seed, struct side *sends,
                       struct side *receives)
{
    const int rank = rank_in(MPI_COMM_WORLD);
    const int ranks = size_of(MPI_COMM_WORLD);
    for (int number = 0; number < MESSAGES; number++) {
        const int from = random_below(&seed, ranks);
        const int to = random_below(&seed, ranks);
        const int tag = random_below(&seed, TAGS) * (INT32_MAX / TAGS);
        const bool is_cut = number >= LONG_MESSAGES && random_below(&seed, 10) == 0;
        const uint64_t shared = random_next(&seed);
        if (from == rank)
            add_end(sends, site, number,
                    (sluice_message){.peer = is_cut ? MPI_PROC_NULL : to, .tag = tag}, shared,
                    shared + 1);
        if (to == rank)
            add_end(receives, site, number,
                    (sluice_message){.peer = is_cut ? MPI_PROC_NULL : from, .tag = tag}, shared,
                    shared + 2);
    }
}

/* Expect this round's bytes of each message. Senders get them now. */
static void expect_round(struct side *side, int round, bool is_send)
{
    for (int i = 0; i < side->count; i++) {
        const struct end *end = &side->ends[i];
        uint64_t seed = (uint64_t)round * MESSAGES + (uint64_t)end->number;
        for (int64_t at = 0; side->messages[i].peer != MPI_PROC_NULL && at < end->type.size; at++)
            *region_expected(&end->region, end->type.map[at]) = (char)random_next(&seed);
        if (is_send)
            end->region.site->write(end->region.memory, end->region.expected, end->region.bytes);
    }
}

static void check_side(const struct side *side)
{
    for (int i = 0; i < side->count; i++)
        region_check(&side->ends[i].region, side->ends[i].type.text);
}

static void destroy_layouts(const struct side *side)
{
    for (int i = 0; i < side->count; i++)
        sluice_layout_destroy((sluice_layout *)side->messages[i].items.layout);
}

static void free_side(struct side *side)
{
    for (int i = 0; i < side->count; i++) {
        region_free(&side->ends[i].region);
        random_type_free(&side->ends[i].type);
    }
}

void check_random_halo(const struct site *site, void *stream, uint64_t seed)
{
    struct side sends = {0};
    struct side receives = {0};
    make_sides(site, seed, &sends, &receives);
    sluice_halo *halo = NULL;
    assert_ok(sluice_halo_create(MPI_COMM_WORLD, sends.messages, sends.count, receives.messages,
                                 receives.count, &halo));
    destroy_layouts(&sends);
    destroy_layouts(&receives);

    for (int round = 0; round < ROUNDS; round++) {
        expect_round(&sends, round, true);
        expect_round(&receives, round, false);
        assert_ok(sluice_halo_start(halo, stream));
        if (round == ROUNDS - 1)
            sluice_halo_destroy(halo); /* which must finish the exchange */
        else
            assert_ok(sluice_halo_wait(halo));
        check_side(&sends);
        check_side(&receives);
    }
    free_side(&sends);
    free_side(&receives);
}
