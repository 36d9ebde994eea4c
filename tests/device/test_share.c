#include "support/test.h"

#include "base/number.h"
#include "base/random.h"
#include "device/share.h"

enum { MOST_RANKS = 6, MOST_GPUS = 5 };

/* Each letter is a GPU. */
static struct gpu_survey survey_of(const char *letters)
{
    struct gpu_survey survey = {.count = (int)strlen(letters)};
    for (int i = 0; i < survey.count; i++)
        survey.uuids[i][15] = (unsigned char)letters[i];
    return survey;
}

static void expect(int ranks, const char *const seen[], const char *const wanted[])
{
    struct gpu_survey surveys[MOST_RANKS];
    for (int r = 0; r < ranks; r++)
        surveys[r] = survey_of(seen[r]);
    for (int r = 0; r < ranks; r++) {
        struct gpu_share share;
        char letters[MAX_GPUS + 1] = {0};
        assert_ok(gpu_share_of(surveys, ranks, r, &share));
        for (int i = 0; i < share.count; i++)
            letters[i] = seen[r][share.indices[i]];
        assert_string_equal(letters, wanted[r]);
    }
}

#define LIST(...) ((const char *const[]){__VA_ARGS__})

static void ranks_get_neighbouring_gpus(void **state)
{
    (void)state;
    expect(1, LIST("abcdefghijklmnop"), LIST("abcdefghijklmnop"));
    expect(2, LIST("abcdefgh", "abcdefgh"), LIST("abcd", "efgh"));
    expect(2, LIST("abc", "abc"), LIST("ab", "c"));
    expect(3, LIST("abc", "abc", "abc"), LIST("a", "b", "c"));
}

static void ranks_may_see_different_gpus(void **state)
{
    (void)state;
    expect(2, LIST("a", "b"), LIST("a", "b"));
    expect(2, LIST("ab", "a"), LIST("b", "a"));
    expect(3, LIST("", "ab", ""), LIST("", "ba", ""));
    expect(3, LIST("ab", "cb", "a"), LIST("b", "c", "a"));
}

/* The least sum of squared users over all ways to give each rank one GPU that it sees. */
static int most_even(const struct gpu_survey surveys[], int ranks)
{
    int ways = 1;
    for (int r = 0; r < ranks; r++)
        ways *= (int)max64(surveys[r].count, 1);
    int best = INT32_MAX;
    for (int way = 0; way < ways; way++) {
        int users[MOST_GPUS] = {0};
        int squares = 0;
        for (int r = 0, rest = way; r < ranks; r++) {
            if (surveys[r].count > 0) {
                squares += 2 * users[surveys[r].uuids[rest % surveys[r].count][0]]++ + 1;
                rest /= surveys[r].count;
            }
        }
        best = (int)min64(best, squares);
    }
    return best;
}

static void check_node(const struct gpu_survey surveys[], int ranks)
{
    struct gpu_share shares[MOST_RANKS];
    int users[MOST_GPUS] = {0};
    for (int r = 0; r < ranks; r++) {
        assert_ok(gpu_share_of(surveys, ranks, r, &shares[r]));
        assert_int_equal(shares[r].count > 0, surveys[r].count > 0);
        for (int i = 0; i < shares[r].count; i++)
            users[surveys[r].uuids[shares[r].indices[i]][0]]++;
    }
    int squares = 0;
    for (int r = 0; r < ranks; r++) {
        squares += shares[r].sharers;
        for (int i = 0; i < shares[r].count; i++)
            assert_int_equal(users[surveys[r].uuids[shares[r].indices[i]][0]], shares[r].sharers);
        for (int i = 0; i < surveys[r].count; i++)
            assert_true(users[surveys[r].uuids[i][0]] > 0);
    }
    assert_int_equal(squares, most_even(surveys, ranks));
}

static void random_nodes_are_shared_as_evenly_as_can_be(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 500; trial++) {
        struct gpu_survey surveys[MOST_RANKS] = {0};
        const int ranks = 1 + random_below(&seed, MOST_RANKS);
        const int gpus = 1 + random_below(&seed, MOST_GPUS);
        for (int r = 0; r < ranks; r++)
            for (int g = 0; g < gpus; g++)
                if (random_below(&seed, 2))
                    surveys[r].uuids[surveys[r].count++][0] = (unsigned char)g;
        check_node(surveys, ranks);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_get_neighbouring_gpus),
        cmocka_unit_test(ranks_may_see_different_gpus),
        cmocka_unit_test(random_nodes_are_shared_as_evenly_as_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
