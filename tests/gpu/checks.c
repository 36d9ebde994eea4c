#include "gpu/checks.h"

#include "base/number.h"
#include "gpu/user_kernels.h"
#include "support/random_graph.h"

#include <math.h>

void check_every_type(sluice_flow *flow, struct cholesky_case shape)
{
    for (shape.type = SLUICE_F32; shape.type <= SLUICE_C128; shape.type++)
        for (shape.part = SLUICE_LOWER; shape.part <= SLUICE_UPPER; shape.part++)
            assert_ok(cholesky_check(flow, &shape));
}

void check_bad_pivots(sluice_flow *flow, struct cholesky_case shape, const int columns[])
{
    static const double values[] = {-1, NAN, INFINITY};
    int turn = 0;
    for (const int *column = columns; *column; column++) {
        for (int v = 0; v < COUNT_OF(values); v++, turn++) {
            shape.type = SLUICE_F32 + turn % 4;
            shape.part = SLUICE_LOWER + turn / 4 % 2;
            shape.bad_column = *column;
            shape.bad_value = values[v];
            assert_ok(cholesky_check(flow, &shape));
        }
    }
    shape.bad_column = 0;
    assert_ok(cholesky_check(flow, &shape));
}

sluice_status graph_mix_cuda(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    struct mix_args args = {.task = *(const struct graph_task *)value};
    memcpy(args.tiles, tiles, (size_t)args.task.count * sizeof *tiles);
    return rig_launch(MIX, 1, 1, sluice_task_stream(task), &args);
}

void check_random_graphs(int count, int tile)
{
    const int64_t before = rig_count(SLUICE_BYTES_FROM_GPU);
    for (int seed = 1; seed <= count; seed++) {
        const struct graph_spec spec = {.seed = (uint64_t)seed,
                                        .steps = 150,
                                        .tile = tile,
                                        .failures = seed % 3 ? 0 : 20,
                                        .cuda = graph_mix_cuda};
        assert_ok(random_graph_check(rig.flow, &spec));
    }
    assert_true(rig_count(SLUICE_BYTES_FROM_GPU) > before);
}
