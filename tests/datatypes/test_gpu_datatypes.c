/* MPI datatypes through the GPU's kernel, and halos with items on a GPU. On any number of ranks. */
#include "aware_mpi.h"
#include "exchanges.h"
#include "gpu_site.h"
#include "packs.h"

#include "cuda_double/control.h"

#include <dlfcn.h>

enum { SKIP = 77, NEIGHBOURS = 26, WORDS = 16 * KIB / sizeof(uint32_t) };

static int rank, ranks;

static void random_types_pack_as_their_maps_and_mpi_do(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    check_random_types(&gpu_site, (uint64_t)rank * COUNT, COUNT);
}

static void windows_beyond_4_gib_are_found(void **state)
{
    (void)state;
    check_far_windows(&gpu_site);
}

static void random_halos_mix_host_and_gpu(void **state)
{
    (void)state;
    check_random_halo(&gpu_site, gpu_stream, 1);
    mpi_plays_aware = true;
    check_random_halo(&gpu_site, gpu_stream, 2);
    mpi_plays_aware = false;
}

/* Each rank sends 26 faces to the next. A face is words that are `step` words apart. */
struct faces {
    int step;
    int64_t face_bytes;
    char *sent, *received;
    sluice_halo *halo;
};

static struct faces make_faces(int step)
{
    struct faces faces = {.step = step, .face_bytes = (int64_t)sizeof(uint32_t) * WORDS * step};
    faces.sent = gpu_site.allocate(NEIGHBOURS * faces.face_bytes);
    faces.received = gpu_site.allocate(NEIGHBOURS * faces.face_bytes);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(WORDS, 1, step, MPI_UINT32_T, &type);
    sluice_layout *layout = layout_of(type);
    sluice_message sends[NEIGHBOURS];
    sluice_message receives[NEIGHBOURS];
    for (int i = 0; i < NEIGHBOURS; i++) {
        const int64_t offset = i * faces.face_bytes;
        sends[i] = (sluice_message){{faces.sent + offset, 1, layout}, (rank + 1) % ranks, 0};
        receives[i] =
            (sluice_message){{faces.received + offset, 1, layout}, (rank + ranks - 1) % ranks, 0};
    }
    assert_ok(
        sluice_halo_create(MPI_COMM_WORLD, sends, NEIGHBOURS, receives, NEIGHBOURS, &faces.halo));
    sluice_layout_destroy(layout);
    MPI_Type_free(&type);
    return faces;
}

static uint32_t word_of(int sender, int round, int face)
{
    return (uint32_t)(1 + face + NEIGHBOURS * (sender + ranks * round));
}

/* This only queues the work, on the program's stream. */
static void fill_faces(const struct faces *faces, int round)
{
    const size_t words = (size_t)WORDS * (size_t)faces->step;
    for (int i = 0; i < NEIGHBOURS; i++)
        assert_cuda(cu.MemsetD32Async(device_address(faces->sent + i * faces->face_bytes),
                                      word_of(rank, round, i), words, gpu_stream));
    assert_cuda(
        cu.MemsetD32Async(device_address(faces->received), 0, NEIGHBOURS * words, gpu_stream));
}

static void exchange(const struct faces *faces)
{
    assert_ok(sluice_halo_start(faces->halo, gpu_stream));
    assert_ok(sluice_halo_wait(faces->halo));
}

static void check_faces(const struct faces *faces, int round)
{
    const int words = WORDS * faces->step;
    uint32_t *found = (uint32_t *)host_site.allocate(NEIGHBOURS * faces->face_bytes);
    gpu_site.read((char *)found, faces->received, NEIGHBOURS * faces->face_bytes);
    for (int i = 0; i < NEIGHBOURS * words; i++)
        assert_int_equal(
            found[i], i % faces->step ? 0 : word_of((rank + ranks - 1) % ranks, round, i / words));
    free(found);
}

static void free_faces(const struct faces *faces)
{
    sluice_halo_destroy(faces->halo);
    gpu_site.release(faces->sent);
    gpu_site.release(faces->received);
}

static void an_exchange_of_26_faces_takes_two_launches_and_no_synchronisation(void **state)
{
    (void)state;
    __typeof__(&cuda_double_counts) counts = double_control("cuda_double_counts");
    const struct faces faces = make_faces(2);
    for (int round = 0; round < 4; round++) {
        fill_faces(&faces, round);
        const struct cuda_double_counts before = counts ? counts() : (struct cuda_double_counts){0};
        exchange(&faces);
        if (counts) {
            assert_int_equal(counts().launches - before.launches, 2); /* a pack and an unpack */
            assert_int_equal(counts().synchronisations, before.synchronisations);
        }
        check_faces(&faces, round);
    }
    free_faces(&faces);
}

/* Hardware may well finish them all between two tests. */
static void the_first_face_is_sent_while_others_are_being_packed(void **state)
{
    (void)state;
    __typeof__(&cuda_double_counts) counts = double_control("cuda_double_counts");
    if (!counts) {
        skip();
        return;
    }
    const struct faces faces = make_faces(2);
    fill_faces(&faces, 0);
    assert_cuda(cu.StreamSynchronize(gpu_stream));
    const int64_t operations = counts().operations;
    assert_ok(sluice_halo_start(faces.halo, gpu_stream));
    bool is_finished = false;
    for (const int64_t receives = mpi_starts; mpi_starts == receives;)
        assert_ok(sluice_halo_test(faces.halo, &is_finished));
    assert_in_range(counts().operations - operations, 1, NEIGHBOURS - 1);
    assert_ok(sluice_halo_wait(faces.halo));
    check_faces(&faces, 0);
    free_faces(&faces);
}

static void an_aware_mpi_gets_gpu_memory_after_the_streams_work(void **state)
{
    (void)state;
    mpi_plays_aware = true;
    for (int step = 1; step <= 2; step++) {
        const struct faces faces = make_faces(step);
        assert_true(aware_mpi_holds(NULL));
        assert_int_equal(aware_mpi_holds(faces.sent), step == 1);
        assert_int_equal(aware_mpi_holds(faces.received), step == 1);
        for (int round = 0; round < 2; round++) {
            fill_faces(&faces, round);
            exchange(&faces);
            check_faces(&faces, round);
        }
        free_faces(&faces);
    }
    mpi_plays_aware = false;
}

static sluice_status create_to_self(const sluice_message messages[], int count)
{
    sluice_halo *halo = NULL;
    const sluice_status status =
        sluice_halo_create(MPI_COMM_SELF, messages, count, messages, count, &halo);
    sluice_halo_destroy(halo);
    return status;
}

static void the_variable_overrides_what_mpi_says(void **state)
{
    (void)state;
    for (int says = 1; says >= 0; says--) {
        mpi_plays_aware = says;
        assert_int_equal(sluice_mpi_is_cuda_aware(), says);
        setenv("SLUICE_MPI_CUDA", says ? "0" : "1", 1);
        assert_int_equal(sluice_mpi_is_cuda_aware(), !says);
        unsetenv("SLUICE_MPI_CUDA");
    }
    sluice_layout *byte = layout_of(MPI_BYTE);
    const sluice_message message = {{gpu_site.allocate(1), 1, byte}, 0, 0};
    setenv("SLUICE_MPI_CUDA", "yes", 1);
    assert_fails(create_to_self(&message, 1), SLUICE_EINVAL, "must be 0 or 1, not 'yes'");
    unsetenv("SLUICE_MPI_CUDA");
    gpu_site.release(message.items.base);
    sluice_layout_destroy(byte);
}

static void an_open_mpi_whose_cuda_is_switched_off_is_not_aware(void **state)
{
    (void)state;
    bool *is_built = dlsym(RTLD_DEFAULT, "opal_built_with_cuda_support");
    bool *is_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
    if (!is_built || !is_on) {
        skip();
        return;
    }
    const bool before[] = {*is_built, *is_on};
    *is_built = mpi_plays_aware = true;
    for (int turn = 0; turn < 2; turn++) {
        *is_on = turn;
        assert_int_equal(sluice_mpi_is_cuda_aware(), turn);
    }
    *is_built = before[0];
    *is_on = before[1];
    mpi_plays_aware = false;
}

static void items_in_two_memories_are_refused(void **state)
{
    (void)state;
    char on_host = 0;
    char *on_gpu = gpu_site.allocate(1);
    sluice_layout *byte = layout_of(MPI_BYTE);
    sluice_layout *both = NULL;
    assert_ok(sluice_layout_indexed(2, NULL, (int64_t[]){(intptr_t)&on_host, (intptr_t)on_gpu},
                                    byte, &both));
    assert_fails(create_to_self(&(sluice_message){{NULL, 1, both}, 0, 0}, 1), SLUICE_EINVAL,
                 "partly in one GPU's memory");

    sluice_packer *second = NULL;
    if (sluice_packer_create(1, &second) == SLUICE_OK) {
        sluice_message messages[] = {{{on_gpu, 1, byte}, 0, 0}, {{NULL, 1, byte}, 0, 0}};
        assert_ok(sluice_packer_borrow(second, SLUICE_ON_GPU, 1, &messages[1].items.base));
        assert_fails(create_to_self(messages, 2), SLUICE_EINVAL, "give each GPU a halo");
        sluice_packer_destroy(second);
    }
    sluice_layout_destroy(both);
    sluice_layout_destroy(byte);
    gpu_site.release(on_gpu);
}

/* The GPU is lost, so this comes last. */
static void a_gpu_that_fails_hangs_no_rank(void **state)
{
    (void)state;
    __typeof__(&cuda_double_crash_after) crash_after = double_control("cuda_double_crash_after");
    if (!crash_after) {
        skip();
        return;
    }
    const struct faces faces = make_faces(2);
    fill_faces(&faces, 0);
    if (rank == 0)
        crash_after(0);
    for (int round = 0; round < 2; round++) {
        assert_ok(sluice_halo_start(faces.halo, gpu_stream));
        if (rank <= 1)
            assert_fails(sluice_halo_wait(faces.halo), SLUICE_EDEVICE,
                         rank ? "the GPU of rank 0 has failed" : "illegal memory access");
        else
            assert_ok(sluice_halo_wait(faces.halo));
    }
    sluice_halo_destroy(faces.halo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_types_pack_as_their_maps_and_mpi_do),
        cmocka_unit_test(windows_beyond_4_gib_are_found),
        cmocka_unit_test(random_halos_mix_host_and_gpu),
        cmocka_unit_test(an_exchange_of_26_faces_takes_two_launches_and_no_synchronisation),
        cmocka_unit_test(the_first_face_is_sent_while_others_are_being_packed),
        cmocka_unit_test(an_aware_mpi_gets_gpu_memory_after_the_streams_work),
        cmocka_unit_test(the_variable_overrides_what_mpi_says),
        cmocka_unit_test(an_open_mpi_whose_cuda_is_switched_off_is_not_aware),
        cmocka_unit_test(items_in_two_memories_are_refused),
        cmocka_unit_test(a_gpu_that_fails_hangs_no_rank)};
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* a rank that went on would hang the others */
    unsetenv("SLUICE_MPI_CUDA");
    if (!gpu_site_open()) {
        const char *required = getenv("SLUICE_TEST_REQUIRE_GPU");
        puts("No GPU is usable");
        return required && strcmp(required, "1") == 0 ? EXIT_FAILURE : SKIP;
    }
    start_world("single");
    rank = rank_in(MPI_COMM_WORLD);
    ranks = size_of(MPI_COMM_WORLD);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
