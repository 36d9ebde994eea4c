/* The scratch file, on a real file system whose calls are made to fail. */
#include "faults.h"

#include "base/number.h"
#include "base/random.h"
#include "base/scratch.h"
#include "disk/scratch_disk.h"
#include "support/test.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK = DISK_ALIGNMENT, NODE_RANKS = 4, THREADS = 4 };

static char folder[32];
static struct facts facts;
static struct disk *disk;

static void reopen(const char *where, bool has_no_spare_memory)
{
    if (disk)
        disk->ops->close(disk);
    facts_free(&facts);
    seen = (struct seen){.fd = -1};
    const struct scratch_request request = {where, NODE_RANKS, has_no_spare_memory};
    assert_ok(scratch_disk_open(&request, &facts, &disk));
}

static int open_disk(void **state)
{
    (void)state;
    faults = (struct faults){0};
    snprintf(folder, sizeof folder, "scratch.XXXXXX");
    require(mkdtemp(folder), "cannot make a folder");
    reopen(folder, true);
    return 0;
}

static int close_disk(void **state)
{
    (void)state;
    const int status = rmdir(folder); /* it fails if the open file has a name */
    disk->ops->close(disk);
    disk = NULL;
    facts_free(&facts);
    return status;
}

static sluice_status resize(int64_t bytes)
{
    return disk->ops->resize(disk, bytes);
}

static struct stat file_facts(void)
{
    struct stat file;
    assert_int_equal(fstat(seen.fd, &file), 0);
    return file;
}

static void assert_fact(int index, const char *topic, const char *part)
{
    require(index < facts.count, "there is no fact %d", index);
    assert_string_equal(facts.items[index].topic, topic);
    assert_contains(facts.items[index].text, part);
}

/* Random bytes for the file, which lie `skew` bytes after an aligned address in memory. */
struct piece {
    int64_t offset, bytes, skew;
};

/* Returns a buffer with a margin of zeros; for `is_blank`, the piece is zeros too. Free it. */
static char *buffer_for(struct piece piece, bool is_blank)
{
    const size_t size = (size_t)round_up(piece.bytes + 2 * BLOCK, BLOCK);
    char *buffer = aligned_alloc(BLOCK, size);
    require(buffer, "no memory");
    memset(buffer, 0, size);
    uint64_t seed = (uint64_t)(piece.offset + piece.bytes);
    for (int64_t k = 0; !is_blank && k < piece.bytes; k++)
        buffer[piece.skew + k] = (char)random_next(&seed);
    return buffer;
}

static sluice_status put(struct piece piece)
{
    char *buffer = buffer_for(piece, false);
    const sluice_status status =
        disk->ops->write(disk, buffer + piece.skew, piece.bytes, piece.offset);
    free(buffer);
    return status;
}

static sluice_status get(struct piece piece)
{
    char *found = buffer_for(piece, true), *wanted = buffer_for(piece, false);
    sluice_status status = disk->ops->read(disk, found + piece.skew, piece.bytes, piece.offset);
    if (!status && memcmp(found, wanted, (size_t)(piece.bytes + 2 * BLOCK)) != 0)
        status = sluice_fail(SLUICE_EINPUT, "other bytes came back");
    free(found);
    free(wanted);
    return status;
}

/* Pieces are written last to first, so one that overran its space would spoil its neighbour. */
static void check_round_trips(void)
{
    const int64_t sizes[] = {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 9 * BLOCK, MIB + BLOCK + 7};
    struct piece pieces[2 * COUNT_OF(sizes)];
    int64_t end = 0;
    for (int k = 0; k < COUNT_OF(pieces); k++) {
        pieces[k] = (struct piece){end, sizes[k / 2], k % 2 * 72};
        end += round_up(pieces[k].bytes, BLOCK);
    }
    assert_ok(resize(end));
    for (int k = COUNT_OF(pieces) - 1; k >= 0; k--)
        assert_ok(put(pieces[k]));
    for (int k = 0; k < COUNT_OF(pieces); k++)
        assert_ok(get(pieces[k]));
    assert_int_equal(file_facts().st_size, end);
}

static void any_length_and_address_stays_direct(void **state)
{
    (void)state;
    check_round_trips();
    assert_true(seen.is_direct);
    assert_int_equal(facts.count, 1);
    assert_fact(0, "scratch", "direct I/O");
}

static void it_is_buffered_if_direct_is_refused(void **state)
{
    (void)state;
    faults.refuses_direct = true;
    check_round_trips();
    assert_fact(0, "scratch", "buffered I/O");
}

static void short_and_interrupted_transfers_resume(void **state)
{
    (void)state;
    faults.most_at_a_time = 2 * BLOCK;
    check_round_trips();
    assert_true(seen.is_direct);
    faults.most_at_a_time = 3000;
    check_round_trips();
}

static void *put_and_get(void *piece)
{
    for (int round = 0; round < 20; round++)
        if (put(*(struct piece *)piece) || get(*(struct piece *)piece))
            return piece;
    return NULL;
}

static void threads_go_on_buffered_while_the_file_grows(void **state)
{
    (void)state;
    const int errors[] = {0, EINVAL, EFAULT};
    const struct piece early = {THREADS * MIB, 5000, 0};
    for (int k = 0; k < COUNT_OF(errors); k++) {
        reopen(folder, true);
        faults.direct_error = 0;
        assert_ok(resize((THREADS + 1) * MIB));
        assert_ok(put(early));

        faults.direct_error = errors[k];
        pthread_t threads[THREADS];
        struct piece pieces[THREADS];
        for (int t = 0; t < THREADS; t++) {
            pieces[t] = (struct piece){t * MIB, 3 * BLOCK + t, t / 2};
            assert_int_equal(pthread_create(&threads[t], NULL, put_and_get, &pieces[t]), 0);
        }
        assert_ok(resize(2 * THREADS * MIB));
        for (int t = 0; t < THREADS; t++) {
            void *failed = NULL;
            pthread_join(threads[t], &failed);
            assert_null(failed);
        }
        assert_ok(get(early));
        assert_int_equal(seen.is_direct, !errors[k]);
    }
}

static void failed_transfers_name_their_cause(void **state)
{
    (void)state;
    const struct piece piece = {BLOCK, 100, 8};
    assert_fails(get(piece), SLUICE_EIO, "cannot read");
    assert_ok(resize(2 * BLOCK));
    assert_fails(put((struct piece){BLOCK, BLOCK + 1, 0}), SLUICE_EIO, "cannot write");

    const int errors[] = {EIO, ENOSPC, EINVAL};
    for (int k = 0; k < COUNT_OF(errors); k++) {
        faults.transfer_error = errors[k];
        assert_fails(put(piece), SLUICE_EIO, strerror(errors[k]));
        assert_fails(get(piece), SLUICE_EIO, strerror(errors[k]));
        assert_contains(sluice_error_message(), folder);
    }
    faults.transfer_error = 0;
    assert_int_equal(ftruncate(seen.fd, BLOCK), 0);
    assert_fails(get(piece), SLUICE_EIO, "cannot read");
}

static void space_is_set_aside_and_given_back(void **state)
{
    (void)state;
    const struct piece piece = {0, MIB, 0};
    faults.free_bytes = 8 * MIB;
    assert_ok(resize(MIB));
    assert_ok(put(piece));
    assert_ok(resize(9 * MIB));
    assert_true(file_facts().st_blocks * S_BLKSIZE >= 9 * MIB);
    assert_ok(resize(MIB));
    assert_below(file_facts().st_blocks * S_BLKSIZE, 2 * MIB);
    assert_ok(get(piece));
    assert_ok(resize(0));
    assert_int_equal(file_facts().st_size, 0);
}

static void a_hopeless_request_takes_nothing(void **state)
{
    (void)state;
    faults.free_bytes = 3 * MIB;
    assert_fails(resize(5 * GIB), SLUICE_EIO, "needs 5.0 GiB, and 3.0 MiB is free");
    assert_contains(sluice_error_message(), folder);
    assert_contains(sluice_error_message(), "the setting scratch");
    assert_int_equal(seen.fallocates, 0);

    faults.free_bytes = -1;
    check_round_trips();
}

static void a_failed_growth_keeps_size_and_content(void **state)
{
    (void)state;
    const struct piece piece = {0, MIB, 0};
    assert_ok(resize(MIB));
    assert_ok(put(piece));
    faults.fallocate_error = ENOSPC;
    assert_fails(resize(17 * MIB), SLUICE_EIO, "No space left");
    assert_int_equal(file_facts().st_size, MIB);
    assert_below(file_facts().st_blocks * S_BLKSIZE, 2 * MIB);
    assert_ok(get(piece));
}

static void without_fallocate_all_ranks_must_fit(void **state)
{
    (void)state;
    faults.fallocate_error = EOPNOTSUPP;
    faults.free_bytes = 10 * MIB;
    assert_fails(resize(3 * MIB), SLUICE_EIO, "4 ranks of this node; spilling needs 12.0 MiB");
    assert_ok(resize(2 * MIB));
    assert_fails(resize(3 * MIB), SLUICE_EIO, "needs 12.0 MiB"); /* nothing is written yet */
    assert_ok(put((struct piece){0, 2 * MIB, 0}));
    assert_ok(resize(3 * MIB));

    faults.free_bytes = -1;
    const struct piece far = {5 * GIB, 100, 0};
    assert_ok(resize(6 * GIB));
    assert_ok(put(far));
    assert_ok(put((struct piece){GIB, 100, 0}));
    assert_ok(get(far));
}

/* SIGXFSZ would end this program. */
static void the_limit_on_file_size_raises_no_signal(void **state)
{
    (void)state;
    struct rlimit old;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &old), 0);
    assert_ok(resize(2 * MIB));
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, old.rlim_max}), 0);
    const sluice_status inside = put((struct piece){MIB - BLOCK, BLOCK, 0});
    const sluice_status beyond = put((struct piece){MIB, 1, 0});
    const sluice_status growth = resize(3 * MIB);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &old), 0);
    assert_int_equal(inside, SLUICE_OK);
    assert_int_equal(beyond, SLUICE_EIO);
    assert_fails(growth, SLUICE_EIO, "ulimit -f");
}

static void a_bad_folder_matters_only_once_it_is_needed(void **state)
{
    (void)state;
    reopen("no/such/folder", true);
    assert_ok(resize(0));
    assert_fails(resize(MIB), SLUICE_EIO, "no/such/folder: No such file");
    assert_contains(sluice_error_message(), "the setting scratch");
    assert_int_equal(facts.count, 0);
}

static void a_folder_in_ram_is_refused_or_warned_of(void **state)
{
    (void)state;
    for (int kind = 0; kind < COUNT_OF(faults.in_ram); kind++) {
        faults = (struct faults){0};
        faults.in_ram[kind] = folder;
        reopen(folder, true);
        assert_fails(resize(MIB), SLUICE_EIO, "itself in RAM");

        reopen(folder, false);
        assert_ok(resize(MIB));
        check_round_trips();
        assert_int_equal(facts.count, 2);
        assert_fact(1, FACT_WARNING, "itself in RAM");
    }
}

static void the_default_folder_avoids_ram(void **state)
{
    (void)state;
    unsetenv("TMPDIR");
    assert_string_equal(scratch_default_folder(), "/tmp");
    faults = (struct faults){.in_ram = {"/tmp", "/var/tmp"}};
    assert_string_equal(scratch_default_folder(), "/tmp");
    faults = (struct faults){.in_ram = {"/tmp"}, .read_only = "/var/tmp"};
    assert_string_equal(scratch_default_folder(), "/tmp");
    faults.read_only = NULL;
    assert_string_equal(scratch_default_folder(), "/var/tmp");
    setenv("TMPDIR", "/tmp", 1);
    assert_string_equal(scratch_default_folder(), "/tmp");
}

#define disk_test(test) cmocka_unit_test_setup_teardown(test, open_disk, close_disk)

int main(void)
{
    const struct CMUnitTest tests[] = {
        disk_test(any_length_and_address_stays_direct),
        disk_test(it_is_buffered_if_direct_is_refused),
        disk_test(short_and_interrupted_transfers_resume),
        disk_test(threads_go_on_buffered_while_the_file_grows),
        disk_test(failed_transfers_name_their_cause),
        disk_test(space_is_set_aside_and_given_back),
        disk_test(a_hopeless_request_takes_nothing),
        disk_test(a_failed_growth_keeps_size_and_content),
        disk_test(without_fallocate_all_ranks_must_fit),
        disk_test(the_limit_on_file_size_raises_no_signal),
        disk_test(a_bad_folder_matters_only_once_it_is_needed),
        disk_test(a_folder_in_ram_is_refused_or_warned_of),
        disk_test(the_default_folder_avoids_ram),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
