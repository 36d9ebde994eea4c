#include "blas_double.h"
#include "machine/blas_threads.h"
#include "support/test.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct blas_expectations *const expected = &blas_double_expects;

static void *work(void *threads)
{
    blas_threads_enter_worker();
    *(int *)threads = blas_double_threads();
    return NULL;
}

static void *hold_briefly(void *threads)
{
    struct blas_hold hold;
    blas_threads_hold(&hold);
    *(int *)threads = blas_double_threads();
    blas_threads_release(&hold);
    return NULL;
}

static int threads_seen_by(void *(*body)(void *))
{
    int threads = 0;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, &threads), 0);
    pthread_join(thread, NULL);
    return threads;
}

static void starting_a_worker_leaves_the_program_its_threads(void **state)
{
    (void)state;
    threads_seen_by(work);
    assert_int_equal(blas_double_threads(), expected->threads_at_rest);
}

static void a_hold_covers_the_caller_and_the_workers(void **state)
{
    (void)state;
    struct blas_hold hold;
    blas_threads_hold(&hold);
    assert_int_equal(blas_double_threads(), expected->threads_when_held);
    assert_int_equal(threads_seen_by(work), expected->threads_when_held);
    blas_threads_release(&hold);
    assert_int_equal(blas_double_threads(), expected->threads_at_rest);
}

static void holds_overlap_in_any_order(void **state)
{
    (void)state;
    struct blas_hold first;
    struct blas_hold second;
    blas_threads_hold(&first);
    blas_threads_hold(&second);
    assert_int_equal(threads_seen_by(hold_briefly), expected->threads_when_held);
    blas_threads_release(&first);
    assert_int_equal(blas_double_threads(), expected->threads_when_held);
    blas_threads_release(&second);
    assert_int_equal(blas_double_threads(), expected->threads_at_rest);
}

static bool child_has_its_threads(const struct blas_hold *inherited)
{
    struct blas_hold own;
    const int at_first = blas_double_threads();
    blas_threads_hold(&own);
    blas_threads_release(inherited);
    const int held = blas_double_threads();
    blas_threads_release(&own);
    return at_first == expected->threads_at_rest && held == expected->threads_when_held &&
           blas_double_threads() == at_first;
}

static void holds_end_in_a_forked_child(void **state)
{
    (void)state;
    struct blas_hold hold;
    blas_threads_hold(&hold);
    const pid_t child = fork();
    if (child == 0)
        _exit(!child_has_its_threads(&hold));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(blas_double_threads(), expected->threads_when_held);
    blas_threads_release(&hold);
}

static void the_library_is_named_and_its_callers_are_limited(void **state)
{
    (void)state;
    struct facts facts = {0};
    blas_describe(&facts);
    assert_int_equal(blas_caller_limit(), expected->caller_limit);
    assert_int_equal(facts.count, expected->caller_limit == 1 ? 2 : 1);
    assert_contains(facts.items[0].text, expected->name);
    assert_string_equal(facts.items[facts.count - 1].topic,
                        expected->caller_limit == 1 ? FACT_WARNING : "blas");
    facts_free(&facts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starting_a_worker_leaves_the_program_its_threads),
        cmocka_unit_test(a_hold_covers_the_caller_and_the_workers),
        cmocka_unit_test(holds_overlap_in_any_order),
        cmocka_unit_test(holds_end_in_a_forked_child),
        cmocka_unit_test(the_library_is_named_and_its_callers_are_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
