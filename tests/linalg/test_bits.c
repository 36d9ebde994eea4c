/* A tile in a caller's array and its packed copy on another rank must give the same bits. */
#include "base/random.h"
#include "kernels/cpu/cpu.h"
#include "support/test.h"

enum { MOST_SIDE = 20, PADDING = 5, ROOM = 2 * (MOST_SIDE + PADDING) * MOST_SIDE + 2 };

/* The same values for any `padding`, which also moves the first one off its alignment. */
static sluice_tile random_tile(sluice_type type, int rows, int cols, int padding, uint64_t seed,
                               double room[ROOM])
{
    const int64_t size = (int64_t)sluice_type_size(type);
    const bool is_single = type == SLUICE_F32 || type == SLUICE_C64;
    const int64_t parts = size / (is_single ? 4 : 8);
    const sluice_tile tile = {.data = (char *)room + (padding ? size : 0),
                              .rows = rows,
                              .cols = cols,
                              .ld = rows + padding,
                              .type = type};
    for (int64_t at = 0; at < parts * rows * cols; at++) {
        const int64_t place = at % (parts * rows) + at / (parts * rows) * parts * tile.ld;
        if (is_single)
            ((float *)tile.data)[place] = (float)random_unit(&seed);
        else
            ((double *)tile.data)[place] = random_unit(&seed);
    }
    return tile;
}

static void check_product(sluice_type type, char trans, int m, int n, int k)
{
    _Alignas(64) static double rooms[2][3][ROOM];
    sluice_tile results[2];
    for (int side = 0; side < 2; side++) {
        const int padding = side * PADDING;
        const sluice_tile tiles[] = {
            random_tile(type, trans ? k : m, trans ? m : k, padding, 1, rooms[side][0]),
            random_tile(type, k, n, padding, 2, rooms[side][1]),
            results[side] = random_tile(type, m, n, padding, 3, rooms[side][2])};
        assert_ok(
            cpu_gemm(NULL, &(struct tile_op){.trans_a = trans, .alpha = -1, .beta = 1}, tiles));
    }
    const int64_t size = (int64_t)sluice_type_size(type);
    for (int64_t j = 0; j < n; j++)
        require(!memcmp((char *)results[0].data + j * results[0].ld * size,
                        (char *)results[1].data + j * results[1].ld * size, (size_t)(m * size)),
                "type %d, %d x %d x %d, transposed %d", type, m, n, k, !!trans);
}

static void products_do_not_depend_on_where_their_tiles_lie(void **state)
{
    (void)state;
    for (sluice_type type = SLUICE_F32; type <= SLUICE_C128; type++)
        for (int m = 1; m <= MOST_SIDE; m++)
            for (int k = 1; k <= MOST_SIDE; k++)
                for (int shape = 0; shape < 6; shape++)
                    check_product(type, shape % 2 ? 'C' : 0, m, 1 + shape / 2, k);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_do_not_depend_on_where_their_tiles_lie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
