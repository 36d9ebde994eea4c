/* The back end by itself: every route of a copy, packs, and what it makes of an address. */
#include "gpu/pack_jobs.h"

#include "base/number.h"
#include "base/random.h"
#include "device/gpus.h"

#include <unistd.h>

enum { BYTES = 64 * 1024, ROUNDS = 40 };

static struct device *devices[MAX_GPUS];
static int device_count;

static void wait_and_leave(struct device *device, int lane)
{
    static int slot;
    slot = (slot + 1) % LANE_DEPTH;
    assert_ok(device->ops->mark(device, lane, slot));
    for (bool passed = false; !passed;)
        assert_ok(device->ops->passed(device, lane, slot, &passed));
    device->ops->leave(device);
}

static void copy_and_wait(struct device *device, int lane, struct device_copy copy)
{
    require(device, "a copy has a GPU on one side");
    assert_ok(device->ops->enter(device));
    assert_ok(device->ops->copy(device, lane, &copy));
    wait_and_leave(device, lane);
}

/* A block of BYTES, in pinned memory if `device` is NULL. */
struct place {
    struct device *device;
    char *start;
};

static void move(struct place to, struct place from, struct device_copy shape)
{
    shape.to = to.start;
    shape.to_device = to.device;
    shape.from = from.start;
    shape.from_device = from.device;
    copy_and_wait(to.device ? to.device : from.device, to.device ? LANE_UPLOAD : LANE_DOWNLOAD,
                  shape);
}

static void set_bytes(struct place place, char *pinned, const char *bytes)
{
    memcpy(place.device ? pinned : place.start, bytes, BYTES);
    if (place.device)
        move(place, (struct place){NULL, pinned},
             (struct device_copy){.width = BYTES, .height = 1});
}

static const char *get_bytes(struct place place, char *pinned)
{
    if (!place.device)
        return place.start;
    move((struct place){NULL, pinned}, place, (struct device_copy){.width = BYTES, .height = 1});
    return pinned;
}

static void check_route(struct place to, struct place from, char *pinned, uint64_t *seed)
{
    static char source[BYTES];
    static char expected[BYTES];
    for (int i = 0; i < BYTES; i++) {
        source[i] = (char)random_next(seed);
        expected[i] = (char)i;
    }
    set_bytes(from, pinned, source);
    set_bytes(to, pinned, expected);

    struct device_copy shape = {.width = random_below(seed, 300), .height = random_below(seed, 9)};
    shape.to_pitch = shape.width + random_below(seed, 2) * random_below(seed, 200);
    shape.from_pitch = shape.width + random_below(seed, 2) * random_below(seed, 200);
    const int skew = random_below(seed, 64);
    for (int64_t run = 0; run < shape.height; run++)
        memcpy(expected + skew + run * shape.to_pitch, source + run * shape.from_pitch,
               (size_t)shape.width);
    move((struct place){to.device, to.start + skew}, from, shape);
    assert_memory_equal(get_bytes(to, pinned), expected, BYTES);
}

static void copies_of_any_shape_arrive_by_every_route(void **state)
{
    (void)state;
    void *memory = NULL;
    uint64_t seed = 1;
    assert_ok(devices[0]->ops->pinned_alloc(devices[0], 2 * BYTES, &memory));
    const struct place host = {NULL, (char *)memory + BYTES};
    for (int round = 0; round < ROUNDS; round++) {
        struct device *to = devices[random_below(&seed, device_count)];
        struct device *from = devices[random_below(&seed, device_count)];
        const struct place target = {to, to->arena};
        check_route(target, host, memory, &seed);
        check_route(host, target, memory, &seed);
        if (to->ops->reaches(to, from))
            check_route(target, (struct place){from, from->arena + BYTES}, memory, &seed);
    }
    devices[0]->ops->pinned_free(devices[0], memory);
}

static void lanes_pack_more_than_one_launch_holds(void **state)
{
    (void)state;
    enum { PACKS = 80 };
    struct job jobs[PACKS];
    struct device_pack packs[PACKS];
    sluice_layout *layouts[PACKS];
    uint64_t seed = 2;
    rig_enter(&rig.gpus[0]);
    for (int i = 0; i < PACKS; i++) {
        jobs[i] = job_create_random(&seed, &layouts[i]);
        packs[i] = jobs[i].pack;
    }
    assert_ok(devices[0]->ops->enter(devices[0]));
    assert_ok(devices[0]->ops->pack(devices[0], LANE_DOWNLOAD, packs, PACKS));
    wait_and_leave(devices[0], LANE_DOWNLOAD);
    for (int i = 0; i < PACKS; i++) {
        job_check_and_free(&jobs[i]);
        sluice_layout_destroy(layouts[i]);
    }
    rig_leave();
}

static enum memory_kind classify(const void *address, int64_t bytes)
{
    return devices[0]->ops->classify(devices[0], address, bytes);
}

static void device_memory_is_told_from_host_memory(void **state)
{
    (void)state;
    void *pinned = NULL;
    struct device *last = devices[device_count - 1];
    assert_int_equal(classify(&pinned, sizeof pinned), MEMORY_PAGEABLE);
    assert_int_equal(classify(devices[0]->arena + 8, BYTES), MEMORY_THIS_DEVICE);
    assert_int_equal(classify(last->arena, BYTES),
                     device_count > 1 ? MEMORY_OTHER_DEVICE : MEMORY_THIS_DEVICE);
    assert_ok(last->ops->pinned_alloc(last, BYTES, &pinned));
    assert_int_equal(classify((char *)pinned + 8, BYTES - 8), MEMORY_PINNED);
    last->ops->pinned_free(last, pinned);
}

/* As by cudaMallocHost(), which sets no flag. */
static void memory_that_one_gpu_allocated_is_pinned_for_all(void **state)
{
    (void)state;
    void *pinned = NULL;
    rig_enter(&rig.gpus[rig.gpu_count - 1]);
    assert_cuda(rig.cu.MemHostAlloc(&pinned, BYTES, 0));
    assert_int_equal(classify(pinned, BYTES), MEMORY_PINNED);
    assert_cuda(rig.cu.MemFreeHost(pinned));
    rig_leave();
}

static void memory_that_is_pinned_in_part_counts_as_pageable(void **state)
{
    (void)state;
    const int64_t page = sysconf(_SC_PAGESIZE);
    char *pages = aligned_alloc((size_t)page, 4 * (size_t)page);
    rig_enter(&rig.gpus[0]);
    for (int p = 1; p <= 2; p++)
        assert_cuda(
            rig.cu.MemHostRegister(pages + p * page, (size_t)page, CU_MEMHOSTREGISTER_PORTABLE));
    assert_int_equal(classify(pages + page, page), MEMORY_PINNED);
    for (int p = 0; p <= 2; p++)
        assert_int_equal(classify(pages + p * page, 2 * page), MEMORY_PAGEABLE);
    for (int p = 1; p <= 2; p++)
        assert_cuda(rig.cu.MemHostUnregister(pages + p * page));
    rig_leave();
    free(pages);
}

static void the_callers_context_is_left_as_it_was(void **state)
{
    (void)state;
    CUcontext context = NULL;
    assert_cuda(rig.CtxGetCurrent(&context));
    assert_null(context);

    struct device *last = devices[device_count - 1];
    rig_enter(&rig.gpus[0]);
    assert_ok(last->ops->enter(last));
    last->ops->leave(last);
    assert_ok(last->ops->follow(last, devices[0], NULL));
    assert_cuda(rig.CtxGetCurrent(&context));
    assert_ptr_equal(context, rig.gpus[0].context);
    rig_leave();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_memory_is_told_from_host_memory),
        cmocka_unit_test(memory_that_one_gpu_allocated_is_pinned_for_all),
        cmocka_unit_test(memory_that_is_pinned_in_part_counts_as_pageable),
        cmocka_unit_test(copies_of_any_shape_arrive_by_every_route),
        cmocka_unit_test(lanes_pack_more_than_one_launch_holds),
        cmocka_unit_test(the_callers_context_is_left_as_it_was),
    };
    rig_open((const char *const[]){"gpu-memory=16M", NULL});
    rig_steady_state(false);

    struct facts facts = {0};
    struct gpu_survey survey;
    gpus_survey(&facts, &survey);
    device_count =
        gpus_open(&(struct gpu_request){&survey, 1, 0, survey.count, 16 * MIB, NULL, NULL, 0},
                  &facts, devices);
    assert_int_equal(device_count, survey.count);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < device_count; i++)
        devices[i]->ops->close(devices[i]);
    facts_free(&facts);
    return rig_close(failures);
}
