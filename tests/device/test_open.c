/* Opening and closing GPUs on machines that are short of something, as the double plays them. */
#include "support/test.h"

#include "base/number.h"
#include "base/settings.h"
#include "cuda_double/control.h"
#include "device/cuda/driver.h"
#include "device/facts_text.h"
#include "device/gpus.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* What an open GPU has taken before it looks at the free memory. */
#define LAYOUT_CACHE (512 * KIB)

static struct facts facts;
static struct device *devices[MAX_GPUS];
static int opened;

static void close_all(void)
{
    while (opened > 0) {
        opened--;
        devices[opened]->ops->close(devices[opened]);
    }
    facts_free(&facts);
}

static void become(const char *gpus, const char *faults)
{
    close_all();
    setenv("CUDA_DOUBLE_GPUS", gpus, 1);
    setenv("CUDA_DOUBLE_FAULTS", faults, 1);
    cuda_double_restart();
}

static int tidy(void **state)
{
    (void)state;
    close_all();
    unsetenv("CUDA_DOUBLE_VERSION");
    unsetenv("CUDA_DOUBLE_CRASH_AFTER");
    return 0;
}

/* As the last of `ranks` ranks that see the same GPUs. */
static int open_as(int ranks, int limit, int64_t budget)
{
    struct gpu_survey surveys[2];
    gpus_survey(&facts, &surveys[0]);
    surveys[1] = surveys[0];
    const struct gpu_request request = {surveys, ranks, ranks - 1, limit, budget, NULL, NULL, 0};
    opened = gpus_open(&request, &facts, devices);
    return opened;
}

static int open_all(void)
{
    return open_as(1, SETTING_AUTO, SETTING_AUTO);
}

static int64_t taken_by(const struct device *device)
{
    return device->arena_bytes + device->workspace_bytes;
}

static void a_fact_says_why_no_gpu_is_used(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"0", "", "gpu: none: the NVIDIA driver "},
        {"1", "stub", "gpu: none: libcuda.so.1 is the toolkit's stub"},
        {"1", "busy", "gpu: GPU 0 is left out: creating its context failed: the device is busy"},
        {"1", "no-kernels", "gpu: GPU 0 is left out: loading Sluice's kernels failed"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        become(cases[i][0], cases[i][1]);
        assert_int_equal(open_all(), 0);
        assert_contains(facts_text(&facts), cases[i][2]);
    }
    setenv("CUDA_DOUBLE_VERSION", "11080", 1);
    become("1", "");
    assert_int_equal(open_all(), 0);
    assert_contains(facts_text(&facts), "needs driver 525 or later");
}

static void a_bad_gpu_leaves_the_others_in_use(void **state)
{
    (void)state;
    become("3", "busy");
    assert_int_equal(open_all(), 2);
    assert_contains(facts_text(&facts), "warning: GPU 0 is left out");
}

static void a_crash_while_opening_leaves_the_gpu_out(void **state)
{
    (void)state;
    setenv("CUDA_DOUBLE_CRASH_AFTER", "5", 1);
    become("1", "");
    assert_int_equal(open_all(), 0);
    assert_contains(facts_text(&facts), "illegal memory access");
}

static void the_limit_is_kept_or_warned_of(void **state)
{
    (void)state;
    become("3", "");
    assert_int_equal(open_as(1, 2, SETTING_AUTO), 2);
    assert_null(strstr(facts_text(&facts), "warning"));
    become("3", "");
    assert_int_equal(open_as(1, 4, SETTING_AUTO), 3);
    assert_contains(facts_text(&facts),
                    "warning: the setting gpus asks for 4, but this process has 3");
    become("20", "");
    assert_int_equal(open_all(), MAX_GPUS);
    assert_contains(facts_text(&facts), "only the first 16 of the 20");
}

static void a_budget_covers_arena_and_workspace(void **state)
{
    (void)state;
    for (int64_t budget = 2 * KIB; budget <= GIB; budget *= 5) {
        become("3", "");
        assert_int_equal(open_as(1, SETTING_AUTO, budget), 3);
        assert_in_range(taken_by(devices[2]), budget / 3 - 255, budget / 3);
        assert_in_range(devices[2]->workspace_bytes, 1, 256 + budget / 3 / 16);
        assert_int_equal((uintptr_t)devices[2]->arena % 256, 0);
        assert_null(strstr(facts_text(&facts), "warning"));
    }
    become("1", "");
    assert_int_equal(open_as(1, SETTING_AUTO, 100), 0);
    assert_contains(facts_text(&facts), "gpu-memory leaves it only 100 bytes");
}

static void the_default_leaves_headroom_and_is_split_among_sharers(void **state)
{
    (void)state;
    become("1", "");
    assert_int_equal(open_all(), 1);
    assert_int_equal(taken_by(devices[0]), (GIB - LAYOUT_CACHE) * 3 / 4);
    become("1", "");
    assert_int_equal(open_as(2, SETTING_AUTO, SETTING_AUTO), 1);
    assert_int_equal(taken_by(devices[0]), (GIB - LAYOUT_CACHE) * 3 / 8);
    assert_contains(facts_text(&facts), "shared by 2 ranks");
}

/* Two ranks as threads, which makes them share the double's memory. */
struct sharer {
    struct gpu_request request;
    struct facts facts;
    struct device *devices[MAX_GPUS];
    int opened, meetings;
    pthread_t thread;
};

static pthread_barrier_t barrier;
static int late_rank;

/* The late rank goes on from its last meeting only when the other has taken its memory. */
static void meet(void *context)
{
    struct sharer *self = context;
    pthread_barrier_wait(&barrier);
    if (++self->meetings == 2 && self->request.node_rank == late_rank)
        pthread_barrier_wait(&barrier);
}

static void *open_share(void *context)
{
    struct sharer *self = context;
    self->opened = gpus_open(&self->request, &self->facts, self->devices);
    if (self->request.node_rank != late_rank)
        pthread_barrier_wait(&barrier);
    return NULL;
}

static void check_shares(int64_t budget, int64_t expected)
{
    struct gpu_survey surveys[2];
    gpus_survey(&facts, &surveys[0]);
    surveys[1] = surveys[0];
    struct sharer sharers[2];
    pthread_barrier_init(&barrier, NULL, 2);
    for (int r = 0; r < 2; r++) {
        sharers[r] =
            (struct sharer){.request = {surveys, 2, r, SETTING_AUTO, budget, meet, &sharers[r], 0}};
        assert_int_equal(pthread_create(&sharers[r].thread, NULL, open_share, &sharers[r]), 0);
    }
    for (int r = 0; r < 2; r++)
        pthread_join(sharers[r].thread, NULL);
    pthread_barrier_destroy(&barrier);
    for (int r = 0; r < 2; r++) {
        assert_int_equal(sharers[r].opened, 1);
        assert_int_equal(taken_by(sharers[r].devices[0]), expected);
        sharers[r].devices[0]->ops->close(sharers[r].devices[0]);
        facts_free(&sharers[r].facts);
    }
}

static void ranks_get_equal_shares_of_what_is_free_in_either_order(void **state)
{
    (void)state;
    become("1", "");
    assert_int_equal(open_as(1, SETTING_AUTO, 512 * MIB), 1); /* plays another program */
    const int64_t half = (512 * MIB - 3 * LAYOUT_CACHE) * 3 / 8;
    for (late_rank = 0; late_rank < 2; late_rank++) {
        check_shares(SETTING_AUTO, half);
        check_shares(GIB, half);
        check_shares(100 * MIB, 100 * MIB);
    }
}

static void the_arena_shrinks_to_what_can_be_had(void **state)
{
    (void)state;
    become("1", "fragmented");
    assert_int_equal(open_as(1, SETTING_AUTO, 4 * GIB), 1);
    assert_in_range(devices[0]->arena_bytes, GIB / 4, GIB / 3);
    assert_contains(facts_text(&facts), "warning: the setting gpu-memory asks 4.0 GiB of GPU 0");
}

static int count_routes(void)
{
    int routes = 0;
    for (int i = 0; i < opened; i++)
        for (int peer = 0; peer < opened; peer++)
            routes += i != peer && devices[i]->ops->reaches(devices[i], devices[peer]);
    return routes;
}

static void each_ordered_pair_of_peers_is_tried(void **state)
{
    (void)state;
    static const struct {
        const char *fault;
        int routes;
    } cases[] = {{"", 6}, {"one-peer", 3}, {"no-peers", 0}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        become("3", cases[i].fault);
        assert_int_equal(open_all(), 3);
        assert_int_equal(count_routes(), cases[i].routes);
    }
}

static void a_second_flow_finds_peer_access_on_already(void **state)
{
    (void)state;
    become("2", "");
    assert_int_equal(open_as(1, SETTING_AUTO, MIB), 2);
    struct device *const first[] = {devices[0], devices[1]};
    assert_int_equal(open_as(1, SETTING_AUTO, MIB), 2);
    assert_int_equal(count_routes(), 2);
    for (int i = 0; i < COUNT_OF(first); i++)
        first[i]->ops->close(first[i]);
}

static void a_graph_capture_elsewhere_does_no_harm(void **state)
{
    (void)state;
    become("1", "capture");
    assert_int_equal(open_all(), 1);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    cuThreadExchangeStreamCaptureMode(&mode);
    assert_int_equal(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* In the two tests below, the double would abort at any use of a dead handle. */
static void closing_survives_a_reset_by_the_program(void **state)
{
    (void)state;
    void *pinned = NULL;
    become("1", "");
    assert_int_equal(open_all(), 1);
    assert_ok(devices[0]->ops->pinned_alloc(devices[0], KIB, &pinned));
    assert_int_equal(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
    const int64_t before = cuda_double_counts().synchronisations;
    devices[0]->ops->pinned_free(devices[0], pinned);
    close_all();
    assert_int_equal(cuda_double_counts().synchronisations, before);
}

static void a_reset_during_a_rest_is_noticed(void **state)
{
    (void)state;
    become("1", "");
    assert_int_equal(open_all(), 1);
    devices[0]->ops->rest(devices[0]);
    assert_int_equal(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
    assert_fails(devices[0]->ops->wake(devices[0]), SLUICE_EDEVICE, "was reset");
}

static void *map_page(void)
{
    return mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                -1, 0);
}

/* It could not be unpinned, and the program's own copies would later use the stale pages. */
static void nothing_is_pinned_after_a_reset(void **state)
{
    (void)state;
    void *page = map_page();
    become("1", "");
    assert_int_equal(open_all(), 1);
    struct device *device = devices[0];
    device->ops->rest(device);
    assert_int_equal(cuDevicePrimaryCtxReset(0), CUDA_SUCCESS);
    assert_fails(device->ops->pin(device, page, getpagesize()), SLUICE_EDEVICE, "was reset");
    assert_fails(device->ops->follow(device, device, NULL), SLUICE_EDEVICE, "was reset");
    assert_int_equal(device->ops->classify(device, page, 1), MEMORY_PAGEABLE);
    munmap(page, (size_t)getpagesize());
}

static bool a_child_has(void *page)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(msync(page, 1, MS_ASYNC) == 0);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void a_forked_child_gets_no_pinned_page(void **state)
{
    (void)state;
    void *page = map_page();
    become("1", "");
    assert_int_equal(open_all(), 1);
    assert_ok(devices[0]->ops->pin(devices[0], page, getpagesize()));
    assert_false(a_child_has(page));
    devices[0]->ops->unpin(devices[0], page);
    assert_true(a_child_has(page));
    munmap(page, (size_t)getpagesize());
}

static void a_forked_child_keeps_away_from_cuda(void **state)
{
    (void)state;
    become("1", "");
    assert_int_equal(open_all(), 1);
    const pid_t child = fork();
    if (child == 0) {
        close_all();
        _exit(open_all());
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_fact_says_why_no_gpu_is_used, tidy),
        cmocka_unit_test_teardown(a_bad_gpu_leaves_the_others_in_use, tidy),
        cmocka_unit_test_teardown(a_crash_while_opening_leaves_the_gpu_out, tidy),
        cmocka_unit_test_teardown(the_limit_is_kept_or_warned_of, tidy),
        cmocka_unit_test_teardown(a_budget_covers_arena_and_workspace, tidy),
        cmocka_unit_test_teardown(the_default_leaves_headroom_and_is_split_among_sharers, tidy),
        cmocka_unit_test_teardown(ranks_get_equal_shares_of_what_is_free_in_either_order, tidy),
        cmocka_unit_test_teardown(the_arena_shrinks_to_what_can_be_had, tidy),
        cmocka_unit_test_teardown(each_ordered_pair_of_peers_is_tried, tidy),
        cmocka_unit_test_teardown(a_second_flow_finds_peer_access_on_already, tidy),
        cmocka_unit_test_teardown(a_graph_capture_elsewhere_does_no_harm, tidy),
        cmocka_unit_test_teardown(closing_survives_a_reset_by_the_program, tidy),
        cmocka_unit_test_teardown(a_reset_during_a_rest_is_noticed, tidy),
        cmocka_unit_test_teardown(nothing_is_pinned_after_a_reset, tidy),
        cmocka_unit_test_teardown(a_forked_child_gets_no_pinned_page, tidy),
        cmocka_unit_test_teardown(a_forked_child_keeps_away_from_cuda, tidy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
