/* Background tasks: their slices compute what one call would, and give way to other work. */
#include "base/number.h"
#include "flow/state.h"
#include "kernels/background.h"
#include "support/dense.h"
#include "support/test.h"

#include <sluice/matrix.h>

enum { ROWS = BACKGROUND_SLICE + 13, COLS = BACKGROUND_SLICE + 2, DEPTH = 5, SLICES = 100 };

static sluice_tile tile_of(struct dense A)
{
    return (sluice_tile){
        .data = A.values, .rows = A.rows, .cols = A.cols, .ld = A.rows, .type = SLUICE_C128};
}

static struct dense operand(int64_t rows, int64_t cols, bool is_turned)
{
    uint64_t random = (uint64_t)rows;
    return dense_random(SLUICE_C128, is_turned ? cols : rows, is_turned ? rows : cols, &random);
}

/* It frees the operands, of which the last is the output. */
static void compare(sluice_task *task, engine_fn *sliced, engine_fn *whole, struct tile_op op,
                    const struct dense operands[3])
{
    const int count = operands[2].values ? 3 : 2;
    const struct dense expected = dense_copy(SLUICE_AS_IS, operands[count - 1]);
    sluice_tile tiles[3];
    for (int i = 0; i < count; i++)
        tiles[i] = tile_of(operands[i]);
    op.alpha = -0.5;
    op.beta = 2;
    assert_ok(sliced(task, &op, tiles));
    tiles[count - 1] = tile_of(expected);
    assert_ok(whole(task, &op, tiles));
    assert_below(dense_distance(operands[count - 1], expected), 1e-13 * dense_norm(expected));
    dense_free(expected);
    for (int i = 0; i < count; i++)
        dense_free(operands[i]);
}

#define COMPARE(name, op, ...)                                                                     \
    compare(task, background_engine()->name, cpu_engine.name, op, (struct dense[3]){__VA_ARGS__})

static sluice_status compare_all(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)tiles, (void)value;
    for (int i = 0; i < 4; i++) {
        const bool first = i % 2;
        const bool second = i / 2;
        struct tile_op op = {.trans_a = "NC"[first],
                             .trans_b = "NT"[second],
                             .uplo = "LU"[second],
                             .side = "LR"[second],
                             .diag = 'U'};
        COMPARE(gemm, op, operand(ROWS, DEPTH, first), operand(DEPTH, COLS, second),
                operand(ROWS, COLS, false));
        COMPARE(herk, op, operand(ROWS, DEPTH, first), operand(ROWS, ROWS, false));
        op.trans_a = "NT"[first];
        COMPARE(syrk, op, operand(ROWS, DEPTH, first), operand(ROWS, ROWS, false));
        COMPARE(trsm, op, operand(DEPTH, DEPTH, false), operand(DEPTH, COLS, second));
        COMPARE(trmm, op, operand(DEPTH, DEPTH, false), operand(DEPTH, COLS, second));
    }
    return SLUICE_OK;
}

static void slices_compute_what_one_call_does(void **state)
{
    (void)state;
    static const sluice_kernel kernel = {.name = "compare", .cpu = compare_all};
    sluice_flow *flow = NULL;
    assert_ok(sluice_flow_create((const char *[]){"threads=3", NULL}, &flow));
    sluice_submit(flow, &kernel, SLUICE_PRIORITY(0));
    assert_ok(sluice_flow_destroy(flow));
}

static sluice_flow *simulated;
static int slices_done, done_when_served, nested_slices;

static sluice_status long_slice(void *context, int64_t index)
{
    (void)index;
    simulated->clock->spend(simulated->clock, 1e8);
    ++*(int *)context;
    return SLUICE_OK;
}

static sluice_status long_body(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)tiles, (void)value;
    assert_true(task_is_background(task));
    return sluice_task_slices(task, SLICES, long_slice, &slices_done);
}

static sluice_status urgent_body(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)tiles, (void)value;
    done_when_served = slices_done;
    return task_slot(task) ? SLUICE_OK : sluice_task_slices(task, 3, long_slice, &nested_slices);
}

static sluice_status interrupt(sluice_flow *flow, void *context)
{
    (void)context;
    static const sluice_kernel slow = {.name = "slow", .cpu = long_body, .cuda = long_body},
                               on_gpu = {.name = "on GPU", .cuda = urgent_body},
                               on_core = {.name = "on core", .cpu = urgent_body};
    const sluice_matrix_spec spec = {.type = SLUICE_F64, .rows = 2, .cols = 1, .tile_rows = 1};
    sluice_data *data = NULL;
    simulated = flow;
    assert_ok(sluice_matrix_create(flow, &spec, &data));
    flow_set_background(flow, true);
    sluice_submit(flow, &slow, SLUICE_WRITE(data, 0, 0));
    flow_set_background(flow, false);
    sluice_submit(flow, &on_gpu, SLUICE_WRITE(data, 1, 0));
    sluice_submit(flow, &on_core, SLUICE_UPDATE(data, 1, 0));
    sluice_submit(flow, &on_gpu, SLUICE_UPDATE(data, 1, 0));
    return sluice_wait(flow);
}

static void a_lone_core_serves_the_gpu_between_slices(void **state)
{
    (void)state;
    struct sim_machine machine = sim_machine_of(1, 0);
    machine.gpus = 1;
    assert_ok(sim_run(&machine, NULL, interrupt, NULL, NULL));
    assert_int_equal(slices_done, SLICES);
    assert_int_equal(nested_slices, 3);
    assert_in_range(done_when_served, 1, SLICES / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_compute_what_one_call_does),
        cmocka_unit_test(a_lone_core_serves_the_gpu_between_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
