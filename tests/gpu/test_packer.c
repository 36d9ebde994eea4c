/* The packer: its bytes, its launches and its errors. The argument "huge" runs one long case. */
#include "gpu/pack_jobs.h"

#include "base/number.h"
#include "base/random.h"
#include "device/cuda/layout_cache.h"
#include "gpu/user_kernels.h"

#include <dlfcn.h>
#include <unistd.h>

enum { RING = 64, FACES = 26, FACE_BYTES = 16 * 1024 };

static sluice_packer *packer;
static CUstream stream, other_stream;
static uint64_t seed = 1;
static bool stayed_clear_of_cuda;

static int first_gpu(void)
{
    return rig.gpus[0].handle;
}

static int open_packer(void **state)
{
    (void)state;
    return sluice_packer_create(first_gpu(), &packer);
}

static int close_packer(void **state)
{
    (void)state;
    sluice_packer_destroy(packer);
    return 0;
}

/* Hardware is held up by the delay, and the double by the number of kernels. */
static void hold_up(CUstream busy)
{
    rig_delay(busy);
    for (int i = 0; i < 200; i++)
        assert_ok(rig_launch(DAWDLE, 1, 1, busy, &(struct dawdle_args){0}));
}

static void wait_for(const struct job jobs[], int count)
{
    for (int i = 0; i < count; i++)
        assert_ok(sluice_packer_wait(packer, jobs[i].ticket));
}

static void finish(struct job jobs[], int count)
{
    wait_for(jobs, count);
    for (int i = 0; i < count; i++)
        job_check_and_free(&jobs[i]);
}

static void run_one(struct job_spec spec)
{
    struct job job = job_create(spec, &seed);
    assert_ok(job_request(&job, packer, stream));
    finish(&job, 1);
}

/* Packs and unpacks by turns. */
static void create_jobs(struct job jobs[], int count, const sluice_layout *layout)
{
    for (int i = 0; i < count; i++)
        jobs[i] = job_create((struct job_spec){layout, 1, .unpacks = i % 2}, &seed);
}

static void random_mixes_give_the_hosts_bytes(void **state)
{
    (void)state;
    enum { MOST = 24 };
    for (int round = 0; round < 32; round++) {
        struct job jobs[MOST];
        sluice_layout *layouts[MOST];
        const int count = 1 + random_below(&seed, MOST);
        for (int i = 0; i < count; i++)
            jobs[i] = job_create_random(&seed, &layouts[i]);
        for (int i = 0; i < count; i++) {
            void *const streams[] = {stream, other_stream, NULL};
            const int choice = round % 2 ? random_below(&seed, 3) : 0;
            assert_ok(job_request(&jobs[i], packer, streams[choice]));
            sluice_layout_destroy(layouts[i]); /* the packer must keep it */
        }
        finish(jobs, count);
    }
}

static void any_byte_will_do_for_either_end(void **state)
{
    (void)state;
    sluice_layout *layouts[] = {rows_layout(3, 16, -48), rows_layout(1, 45, 0)};
    for (int l = 0; l < COUNT_OF(layouts); l++) {
        for (int first = 0; first < 18; first++)
            for (int bytes = 1 + first % 3; bytes < 28; bytes += 3)
                run_one((struct job_spec){layouts[l], 1, first, bytes, bytes % 2,
                                          .packed_skew = first});
        sluice_layout_destroy(layouts[l]);
    }
}

/* Rows that overlap pack to terabytes from little memory. */
static void ranges_beyond_32_bits_are_found(void **state)
{
    (void)state;
    sluice_layout *plane = rows_layout(100003, 100003, 3);
    sluice_layout *pair = NULL;
    sluice_layout *solid = NULL;
    sluice_layout *tail = rows_layout(7, 3, 5);
    assert_ok(sluice_layout_struct(2, NULL, (int64_t[]){0, 11},
                                   (const sluice_layout *[]){plane, tail}, &pair));
    assert_ok(sluice_layout_strided(301, 1, -7, pair, &solid));
    const int64_t unit = sluice_layout_describe(pair)->size;
    const int64_t firsts[] = {2 * GIB - 999, 4 * GIB - 999, unit - 999, 300 * unit - 999};
    for (int i = 0; i < COUNT_OF(firsts); i++)
        run_one((struct job_spec){solid, 1, firsts[i], 5000, .unpacks = i % 2});
    sluice_layout *const all[] = {plane, pair, solid, tail};
    for (int i = 0; i < COUNT_OF(all); i++)
        sluice_layout_destroy(all[i]);
}

/* Written out as a tree, it would have 2^24 leaves. */
static void a_shared_part_is_uploaded_once(void **state)
{
    (void)state;
    sluice_layout *layout = rows_layout(2, 1, 2);
    sluice_layout *byte = rows_layout(1, 1, 0);
    for (int level = 0; level < 24; level++) {
        sluice_layout *part = layout;
        assert_ok(sluice_layout_struct(3, NULL, (int64_t[]){0, -5, level + 1},
                                       (const sluice_layout *[]){part, byte, part}, &layout));
        sluice_layout_destroy(part);
    }
    struct job job = job_create((struct job_spec){layout, 1, .first = 12345678, 3000}, &seed);
    rig_steady_state(true);
    assert_ok(job_request(&job, packer, stream));
    wait_for(&job, 1);
    rig_steady_state(false);
    job_check_and_free(&job);
    sluice_layout_destroy(byte);
    sluice_layout_destroy(layout);
}

/* The launches that the requests cause by themselves. A wait must add the last. */
static int64_t launches_for(int count, const sluice_layout *layout)
{
    struct job jobs[2 * RING + 1];
    create_jobs(jobs, count, layout);
    const int64_t before = sluice_packer_launches(packer);
    rig_steady_state(true);
    for (int i = 0; i < count; i++)
        assert_ok(job_request(&jobs[i], packer, stream));
    const int64_t launches = sluice_packer_launches(packer) - before;
    wait_for(jobs, count);
    rig_steady_state(false);
    finish(jobs, count);
    assert_int_equal(sluice_packer_launches(packer) - before, launches + 1);
    return launches;
}

static void launches_start_at_the_threshold_or_a_full_ring(void **state)
{
    sluice_layout *face = rows_layout(FACE_BYTES / 64, 64, 128);
    sluice_layout *corner = rows_layout(2, 8, 24);
    assert_int_equal(launches_for(FACES, face), 0);
    assert_int_equal(launches_for(33, face), 1);
    assert_int_equal(launches_for(2 * RING + 1, corner), 2);

    close_packer(state);
    setenv("SLUICE_FUSION_BYTES", "32K", 1);
    assert_ok(open_packer(state));
    assert_int_equal(launches_for(7, face), 3);

    sluice_packer *refused = NULL;
    setenv("SLUICE_FUSION_BYTES", "plenty", 1);
    assert_fails(sluice_packer_create(first_gpu(), &refused), SLUICE_EINVAL, "SLUICE_FUSION_BYTES");
    unsetenv("SLUICE_FUSION_BYTES");
    sluice_layout_destroy(face);
    sluice_layout_destroy(corner);
}

static void more_launches_than_flags_neither_wait_nor_lose(void **state)
{
    (void)state;
    enum { JOBS = 100 };
    struct job jobs[JOBS];
    sluice_layout *layout = rows_layout(50, 8, 24);
    create_jobs(jobs, JOBS, layout);
    rig_steady_state(true);
    hold_up(stream);
    for (int i = 0; i < JOBS; i++) {
        assert_ok(job_request(&jobs[i], packer, stream));
        assert_ok(sluice_packer_flush(packer));
    }
    wait_for(&jobs[JOBS - 1], 1);
    rig_steady_state(false);
    finish(jobs, JOBS);
    sluice_layout_destroy(layout);
}

static void a_layout_first_used_on_a_busy_stream_serves_another(void **state)
{
    (void)state;
    for (int round = 0; round < 8; round++) {
        struct job jobs[2];
        sluice_layout *layout = scattered_layout(1000, &seed);
        create_jobs(jobs, 2, layout);
        hold_up(stream);
        assert_ok(job_request(&jobs[0], packer, stream));
        assert_ok(job_request(&jobs[1], packer, other_stream));
        wait_for(&jobs[1], 1);
        finish(jobs, 2);
        sluice_layout_destroy(layout);
    }
}

/* Each encoding takes more than half a page of the cache, which starts with four. */
static void the_cache_evicts_only_what_no_launch_uses(void **state)
{
    (void)state;
    enum { LAYOUTS = 6, BLOCKS = 150000 };
    sluice_layout *layouts[LAYOUTS];
    struct job jobs[2][LAYOUTS];
    for (int i = 0; i < LAYOUTS; i++) {
        layouts[i] = scattered_layout(BLOCKS, &seed);
        for (int pass = 0; pass < 2; pass++)
            jobs[pass][i] =
                job_create((struct job_spec){layouts[i], 1, 99999, .bytes = 999}, &seed);
    }
    rig_steady_state(true);
    for (int i = 0; i < LAYOUTS; i++) {
        assert_ok(job_request(&jobs[0][i], packer, i % 2 ? stream : other_stream));
        wait_for(&jobs[0][i], 1);
    }
    rig_steady_state(false);

    hold_up(stream);
    for (int i = 0; i < LAYOUTS; i++) {
        assert_ok(job_request(&jobs[1][i], packer, stream));
        assert_ok(i % 2 ? sluice_packer_flush(packer) : SLUICE_OK);
    }
    for (int pass = 0; pass < 2; pass++)
        finish(jobs[pass], LAYOUTS);
    for (int i = 0; i < LAYOUTS; i++)
        sluice_layout_destroy(layouts[i]);
}

static void a_layout_larger_than_the_cache_is_kept_too(void **state)
{
    (void)state;
    sluice_layout *layout = scattered_layout(1100000, &seed);
    struct job job = job_create((struct job_spec){layout, 1, .first = 4390001}, &seed);
    for (int pass = 0; pass < 2; pass++) {
        rig_steady_state(pass == 1);
        assert_ok(job_request(&job, packer, stream));
        wait_for(&job, 1);
    }
    rig_steady_state(false);
    job_check_and_free(&job);
    sluice_layout_destroy(layout);
}

enum { SMALL_PAGE = 256 };

static void open_small_cache(struct layout_cache *cache)
{
    *cache = (struct layout_cache){0};
    const struct binding on = {&rig.cu, first_gpu(), rig.gpus[0].context};
    assert_ok(layout_cache_open(cache, on, SMALL_PAGE));
}

/* Returns whether it had to be uploaded. */
static bool use_cached(struct layout_cache *cache, const sluice_layout *layout)
{
    if (layout_cache_find(cache, layout))
        return false;
    struct encoding plan;
    const struct cached_layout *cached = NULL;
    assert_ok(encoding_plan(layout, &plan));
    assert_ok(layout_cache_add(cache, &plan, &cached));
    assert_cuda(rig.cu.StreamSynchronize(cache->uploads));
    assert_ptr_equal(layout_cache_find(cache, layout), cached);
    encoding_free(&plan);
    return true;
}

static void use_once(struct layout_cache *cache, int64_t blocks)
{
    sluice_layout *layout = scattered_layout(blocks, &seed);
    assert_true(use_cached(cache, layout));
    sluice_layout_destroy(layout);
}

static void idle_layouts_do_not_take_the_cache_beyond_its_limit(void **state)
{
    (void)state;
    enum { LIMIT = 256 * SMALL_PAGE };
    struct layout_cache cache;
    open_small_cache(&cache);
    int64_t peak = 0;
    for (int i = 0; i < 100; i++) {
        use_once(&cache, 20 << random_below(&seed, 9));
        peak = max64(peak, cache.bytes);
    }
    assert_in_range(peak, LIMIT / 2, LIMIT);
    layout_cache_close(&cache);
    layout_cache_free(&cache);
}

/* Each layout takes a page. */
static void the_cache_grows_for_a_cycle_but_not_for_passing_layouts(void **state)
{
    (void)state;
    enum { BLOCKS = 20 };
    struct layout_cache cache;
    open_small_cache(&cache);
    const int64_t first_bytes = cache.bytes;
    for (int i = 0; i < FACES; i++)
        use_once(&cache, BLOCKS);
    assert_int_equal(cache.bytes, first_bytes);

    sluice_layout *cycle[FACES];
    for (int i = 0; i < FACES; i++)
        cycle[i] = scattered_layout(BLOCKS, &seed);
    for (int i = 0; i < 2 * FACES; i++)
        use_cached(&cache, cycle[i % FACES]);
    for (int i = 0; i < FACES; i++) {
        assert_false(use_cached(&cache, cycle[i]));
        sluice_layout_destroy(cycle[i]);
    }
    layout_cache_close(&cache);
    layout_cache_free(&cache);
}

/*
 * Only hardware can show a flag that overtakes its bytes, so there this runs many times. The bytes
 * are read as soon as the flag is seen, and nothing else waits for the launch.
 */
static void bytes_are_there_as_soon_as_their_request_is_finished(void **state)
{
    (void)state;
    enum { WORDS = FACE_BYTES / sizeof(uint32_t) };
    void *items = NULL;
    uint32_t *packed = NULL;
    assert_ok(sluice_packer_borrow(packer, SLUICE_ON_GPU, 2 * FACE_BYTES, &items));
    assert_ok(sluice_packer_borrow(packer, SLUICE_PINNED, FACES * FACE_BYTES, (void **)&packed));
    sluice_layout *layouts[] = {rows_layout(WORDS, 4, 8), rows_layout(FACE_BYTES / 64, 64, 128)};
    for (uint32_t round = 1; round <= (rig_is_double() ? 2 : 1000); round++) {
        sluice_ticket tickets[FACES];
        assert_cuda(rig.cu.MemsetD32Async(device_address(items), round, 2 * WORDS, stream));
        for (int i = 0; i < FACES; i++)
            assert_ok(sluice_packer_pack(packer, sluice_items_at(items, 1, layouts[i % 2]), 0,
                                         FACE_BYTES, packed + i * WORDS, stream, &tickets[i]));
        for (int turn = 0; turn < FACES; turn++) {
            const int i = (turn + (int)round) % FACES;
            assert_ok(sluice_packer_wait(packer, tickets[i]));
            int stale = 0;
            for (int word = WORDS - 1; word >= 0; word--)
                stale += packed[i * WORDS + word] != round;
            assert_int_equal(stale, 0);
        }
    }
    sluice_layout_destroy(layouts[0]);
    sluice_layout_destroy(layouts[1]);
}

/* The way there and back runs through lent memory of both kinds, and the program's own. */
static void lent_and_registered_buffers_carry_bytes(void **state)
{
    (void)state;
    const int64_t page = sysconf(_SC_PAGESIZE);
    char *registered = aligned_alloc((size_t)page, (size_t)page);
    require(registered, "no memory");
    assert_cuda(rig.cu.MemHostRegister(registered, (size_t)page, CU_MEMHOSTREGISTER_DEVICEMAP));
    char *pinned = NULL;
    char *on_gpu = NULL;
    assert_ok(sluice_packer_borrow(packer, SLUICE_PINNED, 5000, (void **)&pinned));
    assert_ok(sluice_packer_borrow(packer, SLUICE_ON_GPU, 5000, (void **)&on_gpu));
    assert_int_equal(sluice_gpu_of(on_gpu + 4999), first_gpu());
    assert_int_equal(sluice_gpu_of(pinned), -1);
    assert_int_equal(sluice_gpu_of(registered), -1);
    for (int i = 0; i < 1000; i++)
        registered[i] = (char)(i * 7);

    sluice_layout *rows = rows_layout(250, 4, 20);
    sluice_ticket ticket = 0;
    const sluice_items items = sluice_items_at(on_gpu, 1, rows);
    assert_ok(sluice_packer_unpack(packer, items, 0, 1000, registered, stream, NULL));
    assert_ok(sluice_packer_flush(packer));
    assert_ok(sluice_packer_pack(packer, items, 0, 1000, pinned + 4000, stream, &ticket));
    assert_ok(sluice_packer_wait(packer, ticket));
    assert_memory_equal(pinned + 4000, registered, 1000);

    void *again = NULL;
    assert_ok(sluice_packer_borrow(packer, SLUICE_PINNED, 5000, &again));
    assert_true(labs((char *)again - pinned) >= 5000);
    sluice_packer_give_back(packer, pinned);
    sluice_packer_give_back(packer, NULL);
    assert_ok(sluice_packer_borrow(packer, SLUICE_PINNED, 4500, &again));
    assert_ptr_equal(again, pinned);
    assert_cuda(rig.cu.MemHostUnregister(registered));
    free(registered);
    sluice_layout_destroy(rows);
}

static void bad_requests_are_refused_and_harm_no_other(void **state)
{
    (void)state;
    static char pageable[4096];
    sluice_layout *rows = rows_layout(10, 8, 16);
    struct job job = job_create((struct job_spec){.layout = rows, 1}, &seed);
    assert_ok(job_request(&job, packer, stream));

    const sluice_items items = job.pack.items;
    void *packed = job.pack.packed;
    sluice_ticket ticket = 1;
    assert_fails(sluice_packer_pack(packer, items, 0, 80, pageable, stream, &ticket), SLUICE_EINVAL,
                 "in the packed buffer, is pageable");
    assert_int_equal(ticket, 0);
    assert_fails(sluice_packer_unpack(packer, sluice_items_at(pageable, 1, rows), 0, 8, packed,
                                      stream, NULL),
                 SLUICE_EINVAL, "in the items, is pageable");
    assert_fails(sluice_packer_pack(packer, sluice_items_at(items.base, INT64_C(1) << 50, rows), 0,
                                    8, packed, stream, NULL),
                 SLUICE_EINVAL, "in the items");
    assert_fails(sluice_packer_pack(packer, items, 1, 80, packed, stream, NULL), SLUICE_EINVAL,
                 "sluice_packer_pack");
    assert_fails(sluice_packer_pack(NULL, items, 0, 8, packed, stream, NULL), SLUICE_EINVAL,
                 "NULL");
    assert_fails(sluice_packer_wait(packer, job.ticket + 1), SLUICE_EINVAL, "no ticket");
    assert_fails(sluice_packer_wait(packer, -1), SLUICE_EINVAL, "no ticket");
    assert_fails(sluice_packer_test(packer, 0, NULL), SLUICE_EINVAL, "NULL");
    assert_fails(sluice_packer_borrow(packer, SLUICE_PINNED, -1, &packed), SLUICE_EINVAL, "-1");
    assert_fails(sluice_packer_borrow(packer, SLUICE_ON_GPU, 4096 * GIB, &packed), SLUICE_ENOMEM,
                 "device memory");
    sluice_packer *refused = packer;
    assert_fails(sluice_packer_create(1000, &refused), SLUICE_EINVAL, "no GPU 1000");
    assert_null(refused);
    finish(&job, 1);
    sluice_layout_destroy(rows);
}

static void another_gpus_memory_is_refused(void **state)
{
    (void)state;
    if (rig.gpu_count < 2)
        skip();
    sluice_packer *second = NULL;
    void *theirs = NULL;
    sluice_layout *run = rows_layout(1, 8, 0);
    assert_ok(sluice_packer_create(rig.gpus[1].handle, &second));
    assert_ok(sluice_packer_borrow(second, SLUICE_ON_GPU, 16, &theirs));
    assert_int_equal(sluice_gpu_of(theirs), rig.gpus[1].handle);
    const sluice_items items = sluice_items_at(theirs, 1, run);
    assert_fails(sluice_packer_pack(packer, items, 0, 8, (char *)theirs + 8, NULL, NULL),
                 SLUICE_EINVAL, "belongs to a context of GPU");
    assert_ok(sluice_packer_pack(second, items, 0, 8, (char *)theirs + 8, NULL, NULL));
    sluice_packer_destroy(second);

    CUcontext current = NULL;
    assert_cuda(rig.CtxGetCurrent(&current));
    assert_ptr_equal(current, rig.gpus[0].context);
    sluice_layout_destroy(run);
}

static void destroying_finishes_what_is_pending(void **state)
{
    struct job jobs[3];
    sluice_layout *layout = rows_layout(100, 12, 20);
    create_jobs(jobs, 3, layout);
    for (int i = 0; i < 3; i++)
        assert_ok(job_request(&jobs[i], packer, i ? other_stream : NULL));
    close_packer(state);
    packer = NULL;
    for (int i = 0; i < 3; i++)
        job_check_and_free(&jobs[i]);
    sluice_layout_destroy(layout);
}

/* The other cases show that it noticed the driver afterwards. */
static void asking_for_a_gpu_does_not_load_cuda(void **state)
{
    (void)state;
    assert_true(stayed_clear_of_cuda);
    assert_int_equal(sluice_gpu_of(&seed), -1);
    assert_int_equal(sluice_gpu_of(NULL), -1);
}

/* The rows overlap, so only the packed side is large. It is checked a window at a time. */
static void one_request_may_exceed_2_gib(void **state)
{
    (void)state;
    enum { ROW = 65536, ROWS = 32800, SOURCE = ROW + 16 * ROWS, WINDOW = 16 * ROW };
    char *source = NULL;
    char *window = NULL;
    char *packed = NULL;
    const int64_t bytes = (int64_t)ROW * ROWS;
    assert_ok(sluice_packer_borrow(packer, SLUICE_PINNED, SOURCE, (void **)&source));
    assert_ok(sluice_packer_borrow(packer, SLUICE_PINNED, WINDOW, (void **)&window));
    assert_ok(sluice_packer_borrow(packer, SLUICE_ON_GPU, bytes, (void **)&packed));
    for (int i = 0; i < SOURCE; i++)
        source[i] = (char)random_next(&seed);
    sluice_layout *rows = rows_layout(ROWS, ROW, 16);
    sluice_ticket ticket = 0;
    assert_ok(sluice_packer_pack(packer, sluice_items_at(source, 1, rows), 0, bytes, packed, stream,
                                 &ticket));
    assert_ok(sluice_packer_wait(packer, ticket));
    for (int64_t at = 0; at < bytes; at += WINDOW) {
        assert_cuda(rig.cu.MemcpyDtoHAsync(window, device_address(packed + at), WINDOW, stream));
        assert_cuda(rig.cu.StreamSynchronize(stream));
        for (int64_t row = 0; row < WINDOW / ROW; row++)
            require(memcmp(window + row * ROW, source + 16 * (at / ROW + row), ROW) == 0,
                    "a row differs");
    }
    sluice_layout_destroy(rows);
}

#define WITH_PACKER(test) cmocka_unit_test_setup_teardown(test, open_packer, close_packer)

int main(int argc, char *argv[])
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asking_for_a_gpu_does_not_load_cuda),
        WITH_PACKER(random_mixes_give_the_hosts_bytes),
        WITH_PACKER(any_byte_will_do_for_either_end),
        WITH_PACKER(ranges_beyond_32_bits_are_found),
        WITH_PACKER(a_shared_part_is_uploaded_once),
        WITH_PACKER(launches_start_at_the_threshold_or_a_full_ring),
        WITH_PACKER(more_launches_than_flags_neither_wait_nor_lose),
        WITH_PACKER(a_layout_first_used_on_a_busy_stream_serves_another),
        WITH_PACKER(the_cache_evicts_only_what_no_launch_uses),
        WITH_PACKER(a_layout_larger_than_the_cache_is_kept_too),
        cmocka_unit_test(idle_layouts_do_not_take_the_cache_beyond_its_limit),
        cmocka_unit_test(the_cache_grows_for_a_cycle_but_not_for_passing_layouts),
        WITH_PACKER(bytes_are_there_as_soon_as_their_request_is_finished),
        WITH_PACKER(lent_and_registered_buffers_carry_bytes),
        WITH_PACKER(bad_requests_are_refused_and_harm_no_other),
        WITH_PACKER(another_gpus_memory_is_refused),
        WITH_PACKER(destroying_finishes_what_is_pending),
    };
    const struct CMUnitTest huge[] = {WITH_PACKER(one_request_may_exceed_2_gib)};
    stayed_clear_of_cuda =
        sluice_gpu_of(&seed) == -1 && !dlopen(DRIVER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    unsetenv("SLUICE_FUSION_BYTES");
    rig_open((const char *const[]){"gpu-memory=16M", NULL});
    rig_steady_state(false);
    rig_enter(&rig.gpus[0]);
    stream = rig.gpus[0].stream;
    assert_cuda(rig.cu.StreamCreateWithPriority(&other_stream, CU_STREAM_NON_BLOCKING, 0));
    const int failures = argc > 1 && strcmp(argv[1], "huge") == 0
                             ? cmocka_run_group_tests(huge, NULL, NULL)
                             : cmocka_run_group_tests(tests, NULL, NULL);
    assert_cuda(rig.cu.StreamDestroy(other_stream));
    rig_leave();
    return rig_close(failures);
}
