/* Copies of any shape are cut at the edges of the pinned chunks, and nowhere else. */
#include "support/test.h"

#include "base/random.h"
#include "memory/pinning.h"

enum { CHUNK = 64, BYTES = 4096 };

static char host[BYTES], gpu[BYTES];
static int pieces;

static void copy_runs(const struct device_copy *copy)
{
    for (int64_t run = 0; run < copy->height; run++)
        memcpy((char *)copy->to + run * copy->to_pitch,
               (const char *)copy->from + run * copy->from_pitch, (size_t)copy->width);
}

static int64_t edges_within(const struct device_copy *copy)
{
    const int64_t first = (const char *)(copy->to_device ? copy->from : copy->to) - host;
    const int64_t pitch = copy->to_device ? copy->from_pitch : copy->to_pitch;
    return (first + (copy->height - 1) * pitch + copy->width - 1) / CHUNK - first / CHUNK;
}

static sluice_status copy_piece(struct device *device, int lane, const struct device_copy *copy)
{
    (void)device, (void)lane;
    assert_true(copy->width > 0 && copy->height > 0);
    assert_int_equal(edges_within(copy), 0);
    copy_runs(copy);
    pieces++;
    return SLUICE_OK;
}

static int64_t below(uint64_t *random, int limit)
{
    return (int64_t)(random_next(random) % (uint64_t)limit);
}

static struct device_copy random_copy(uint64_t *random, struct device *device)
{
    const bool uploads = below(random, 2);
    const int64_t width = 1 + below(random, below(random, 2) ? 10 : 150);
    struct device_copy copy = {.width = width, .height = 1 + below(random, 15)};
    copy.to = (uploads ? gpu : host) + below(random, 200);
    copy.from = (uploads ? host : gpu) + below(random, 200);
    copy.to_pitch = width + (below(random, 2) ? below(random, 80) : 0);
    copy.from_pitch = width + (below(random, 2) ? below(random, 80) : 0);
    *(uploads ? &copy.to_device : &copy.from_device) = device;
    return copy;
}

static void pieces_lie_in_one_chunk_and_make_up_the_copy(void **state)
{
    (void)state;
    static const struct device_ops ops = {.copy = copy_piece};
    static const struct memory memory = {.host.base = host, .pinned = {BYTES, CHUNK, false}};
    struct device device = {.ops = &ops};
    uint64_t random = 1;
    for (int trial = 0; trial < 2000; trial++) {
        const struct device_copy copy = random_copy(&random, &device);
        char *const target = copy.to_device ? gpu : host;
        char expected[BYTES] = {0};
        for (int i = 0; i < BYTES; i++)
            host[i] = gpu[i] = (char)(1 + i % 127);
        memset(target, 0, BYTES);

        struct device_copy whole = copy;
        whole.to = expected + ((char *)copy.to - target);
        copy_runs(&whole);
        pieces = 0;
        assert_ok(pinning_issue(&memory, &device, LANE_UPLOAD, copy));
        assert_memory_equal(target, expected, BYTES);
        assert_in_range(pieces, 1, 1 + 3 * edges_within(&copy));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_lie_in_one_chunk_and_make_up_the_copy)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
