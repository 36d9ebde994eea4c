/* The table and the heap against plain arrays. */
#include "base/heap.h"
#include "base/random.h"
#include "base/table.h"
#include "support/test.h"

enum { KEYS = 300 };

static void the_table_finds_what_it_holds(void **state)
{
    (void)state;
    for (uint64_t spread = 1; spread < 2000; spread *= 37) { /* dense keys, and then sparse ones */
        struct table table = {.key_limit = KEYS * spread};
        bool is_in[KEYS] = {0};
        uint64_t random = spread;
        for (int step = 0; step < 50000; step++) {
            const int index = random_below(&random, KEYS);
            assert_ptr_equal(table_find(&table, index * spread),
                             is_in[index] ? &is_in[index] : NULL);
            if (is_in[index])
                table_remove(&table, index * spread);
            else
                assert_true(table_insert(&table, index * spread, &is_in[index]));
            is_in[index] = !is_in[index];
        }
        table_free(&table);
    }
}

static void the_heap_gives_the_least_key(void **state)
{
    (void)state;
    uint64_t keys[KEYS];
    struct heap heap = {.keys = keys};
    bool is_in[KEYS] = {0};
    uint64_t random = 1;
    for (int step = 0; step < 50000; step++) {
        int key = random_below(&random, KEYS);
        if (is_in[key] || (heap.count && step % 2000 > 1000)) {
            for (key = 0; !is_in[key];)
                key++;
            assert_int_equal(heap_pop(&heap), key);
        } else {
            heap_push(&heap, (uint64_t)key);
        }
        is_in[key] = !is_in[key];
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_finds_what_it_holds),
        cmocka_unit_test(the_heap_gives_the_least_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
