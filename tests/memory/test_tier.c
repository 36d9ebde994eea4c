/* The allocator against a map of who owns each unit, with fences that finish late. */
#include "base/random.h"
#include "memory/tier.h"
#include "support/test.h"

enum { UNITS = 64, MOST_LIVE = 24 };

/* Operations finish in order, so the join of two is the later one. */
struct ordered_timeline {
    struct timeline timeline;
    ticket finished_up_to;
};

static bool finished(struct timeline *timeline, ticket operation)
{
    return operation <= CONTAINER_OF(timeline, struct ordered_timeline, timeline)->finished_up_to;
}

static ticket join(struct timeline *timeline, ticket first, ticket second)
{
    (void)timeline;
    return first > second ? first : second;
}

struct unit {
    bool is_live;
    ticket last_use;
};

static void mark(struct unit units[], const struct block *block, struct unit value)
{
    assert_in_range(block->offset + block->bytes, 1, UNITS * BLOCK_ALIGNMENT);
    for (int64_t at = 0; at < block->bytes; at += BLOCK_ALIGNMENT) {
        struct unit *unit = &units[(block->offset + at) / BLOCK_ALIGNMENT];
        assert_true(unit->is_live != value.is_live);
        assert_true(!value.is_live || unit->last_use <= block->fence);
        *unit = value;
    }
}

static int longest_gap(const struct unit units[])
{
    int longest = 0;
    for (int at = 0, run = 0; at < UNITS; at++) {
        run = units[at].is_live ? 0 : run + 1;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static void blocks_never_overlap_and_wait_for_their_last_users(void **state)
{
    (void)state;
    struct ordered_timeline order = {.timeline = {.finished = finished, .join = join}};
    struct unit units[UNITS] = {0};
    struct block *live[MOST_LIVE] = {0};
    struct tier tier;
    uint64_t random = 1;
    tier_init(&tier, &order.timeline, NULL, (int64_t)UNITS * BLOCK_ALIGNMENT);

    for (ticket now = 1; now < 50000; now++) {
        struct block **block = &live[random_below(&random, MOST_LIVE)];
        const int size = 1 + random_below(&random, 9);
        if (random_below(&random, 40) == 0)
            order.finished_up_to = now - 1;
        tier.slack_blocks = now / 1000 % 2 ? 2 : INT64_MAX;

        if (*block) {
            mark(units, *block, (struct unit){false, now});
            tier_give_back(&tier, *block, now);
            *block = NULL;
        } else if ((*block = tier_take(&tier, (int64_t)size * BLOCK_ALIGNMENT - 5))) {
            mark(units, *block, (struct unit){true, 0});
        } else {
            assert_true(longest_gap(units) < size);
        }
    }
    assert_int_equal(tier.peak, tier.budget);
    tier_destroy(&tier);
}

static void large_blocks_are_aligned_among_small_ones(void **state)
{
    (void)state;
    struct ordered_timeline order = {.timeline = {.finished = finished, .join = join}};
    struct unit units[UNITS] = {0};
    struct block *live[MOST_LIVE / 4] = {0};
    struct tier tier;
    uint64_t random = 2;
    int aligned = 0;
    tier_init(&tier, &order.timeline, NULL, (int64_t)UNITS * BLOCK_ALIGNMENT);
    tier.direct_from = DISK_ALIGNMENT / 2;

    for (ticket now = 1; now < 20000; now++) {
        struct block **block = &live[random_below(&random, MOST_LIVE / 4)];
        const int64_t bytes = 1 + random_below(&random, DISK_ALIGNMENT);
        if (*block) {
            mark(units, *block, (struct unit){false, now});
            tier_give_back(&tier, *block, now);
            *block = NULL;
        } else if ((*block = tier_take(&tier, bytes))) {
            mark(units, *block, (struct unit){true, 0});
            if (bytes >= tier.direct_from) {
                assert_int_equal((*block)->offset % DISK_ALIGNMENT, 0);
                assert_int_equal((*block)->bytes, DISK_ALIGNMENT);
                aligned++;
            }
        }
    }
    assert_true(aligned > 1000);
    tier_destroy(&tier);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_never_overlap_and_wait_for_their_last_users),
        cmocka_unit_test(large_blocks_are_aligned_among_small_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
