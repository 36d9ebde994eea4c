/* What the command blames for a run's time. */
#include "support/test.h"
#include "verdict.h"

static const struct {
    const char *word, *remedy;
    int ranks;
    double busy[WORKER_COUNT];
} cases[] = {
    /* Links that keep up with the arithmetic do not limit it, however busy they are. */
    {"cores", "more cores", 1, {[WORKER_CORES] = 0.95}},
    {"cores", "more cores", 4, {[WORKER_CORES] = 0.9, [WORKER_FILE] = 1, [WORKER_NETWORK] = 1}},
    {"gpus", "more GPUs", 1, {[WORKER_CORES] = 1, [WORKER_GPUS] = 0.9, [WORKER_TO_GPU] = 1}},

    {"file", "--host-memory", 1, {[WORKER_CORES] = 0.6, [WORKER_FILE] = 0.95}},
    {"file", "--scratch", 1, {[WORKER_GPUS] = 0.1, [WORKER_TO_GPU] = 0.6, [WORKER_FILE] = 0.7}},
    {"to_gpu", "GPU memory", 1, {[WORKER_GPUS] = 0.3, [WORKER_TO_GPU] = 0.9, [WORKER_FILE] = 0.6}},
    {"to_gpu", "GPU memory", 1, {[WORKER_CORES] = 1, [WORKER_GPUS] = 0.3, [WORKER_TO_GPU] = 0.9}},
    {"from_gpu",
     "GPU memory",
     1,
     {[WORKER_GPUS] = 0.3, [WORKER_TO_GPU] = 0.7, [WORKER_FROM_GPU] = 0.9}},

    /* Sends wait for a receiver that waits for its disk. */
    {"file", "--scratch", 4, {[WORKER_CORES] = 0.3, [WORKER_FILE] = 0.6, [WORKER_NETWORK] = 1}},
    {"network", "slow to receive", 4, {[WORKER_CORES] = 0.3, [WORKER_NETWORK] = 0.9}},
    {"ranks", "fewer ranks", 4, {[WORKER_CORES] = 0.6, [WORKER_NETWORK] = 0.6}},

    {"feeding", "more cores", 2, {[WORKER_CORES] = 1, [WORKER_GPUS] = 0.3, [WORKER_TO_GPU] = 0.3}},
    {"ranks", "fewer ranks", 2, {[WORKER_CORES] = 0.1, [WORKER_GPUS] = 0.3}},
    {"parallelism", "--tile", 1, {[WORKER_CORES] = 0.6, [WORKER_FILE] = 0.2}},
    {"parallelism", "--tile", 1, {[WORKER_CORES] = 0.1, [WORKER_GPUS] = 0.3}},
    {"parallelism", "--tile", 1, {0}},
};

static void each_kind_of_run_gets_its_word_and_a_remedy(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct verdict verdict = verdict_for(cases[i].busy, cases[i].ranks);
        require(strcmp(verdict.word, cases[i].word) == 0, "case %zu is '%s', not '%s'", i,
                verdict.word, cases[i].word);
        assert_contains(verdict.line, cases[i].remedy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_run_gets_its_word_and_a_remedy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
