/* The rounds of the part "pairs", at sizes that no test could launch. */
#include "probe/pairs.h"

#include "support/test.h"

static void check_rounds(int count)
{
    char *met = calloc((size_t)count, (size_t)count);
    require(met, "no memory");
    for (int member = 0; member < count; member++) {
        int kept = 0;
        for (int round = 0; round < pairs_rounds(count); round++) {
            const int partner = pairs_partner(count, round, member);
            assert_in_range(partner, 0, count - 1);
            assert_int_equal(pairs_partner(count, round, partner), member);
            met[member * count + partner]++;
            if (partner == member)
                continue;
            assert_true(pairs_keeps(member, partner) != pairs_keeps(partner, member));
            kept += pairs_keeps(member, partner);
        }
        assert_in_range(kept, (count - 1) / 2, count / 2);
        for (int other = 0; other < count; other++)
            assert_int_equal(met[member * count + other], other == member ? count % 2 : 1);
    }
    free(met);
}

static void every_pair_meets_once(void **state)
{
    (void)state;
    for (int count = 2; count < 40; count++)
        check_rounds(count);
    check_rounds(999);
    check_rounds(1000);
}

static void the_slowest_are_kept(void **state)
{
    (void)state;
    enum { COUNT = 500, LATE = 333, NARROW = 499 };
    static struct pair_result results[COUNT];
    for (int count = 0; count <= COUNT; count++) {
        for (int i = 0; i < count; i++)
            results[i] = (struct pair_result){.latency.best = i == LATE ? 9e-6 : 2e-6,
                                              .bandwidth.best = i == NARROW ? 1e9 : 1e10};
        pairs_choose(results, count);
        int chosen = 0;
        for (int i = 0; i < count; i++)
            chosen += results[i].is_chosen;
        assert_int_equal(chosen, count < MOST_PAIRS_KEPT ? count : MOST_PAIRS_KEPT);
    }
    assert_true(results[LATE].is_chosen && results[NARROW].is_chosen);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_pair_meets_once),
                                       cmocka_unit_test(the_slowest_are_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
