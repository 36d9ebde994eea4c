/* What sluice_reserve() pins, and programs that run in a pinned host, in the simulator. */
#include "base/number.h"
#include "flow/state.h"
#include "sim/sim.h"
#include "support/expect.h"
#include "support/random_graph.h"
#include "support/test.h"

#include <sluice/sluice.h>
#include <unistd.h>

#define TILE (24 * KIB) /* so that tiles lie across the edges of chunks */

enum { ON_A_GPU = 16 /* tiles */, SWEEPS = 3 };

static struct sim_machine with_gpus(int gpus)
{
    struct sim_machine machine = sim_machine_of(1, 1);
    machine.gpus = gpus;
    machine.gpu_bytes = ON_A_GPU * TILE;
    machine.host_bytes = 8 * MIB;
    return machine;
}

static sluice_data *create(sluice_flow *flow, int64_t tiles, sluice_matrix_spec spec)
{
    sluice_data *data = NULL;
    spec.type = SLUICE_BYTE;
    spec.rows = spec.tile_rows = TILE;
    spec.cols = tiles;
    spec.tile_cols = 1;
    sluice_matrix_create(flow, &spec, &data);
    return data;
}

static sluice_data *reserved(sluice_flow *flow, int64_t tiles)
{
    sluice_data *data = create(flow, tiles, (sluice_matrix_spec){0});
    sluice_reserve(flow, data, 1);
    return data;
}

static int count_facts(const sluice_flow *flow, const char *part)
{
    int count = 0;
    const char *text = NULL;
    for (int i = 0; (text = sluice_flow_fact(flow, i, NULL)); i++)
        count += strstr(text, part) != NULL;
    return count;
}

static sluice_status reserve_more_and_more(sluice_flow *flow, void *context)
{
    (void)context;
    static char array[TILE * 4 * ON_A_GPU];
    const struct memory *memory = &flow->memory;
    const int64_t many = INT64_C(4) * ON_A_GPU;
    sluice_reserve(flow, create(flow, many, (sluice_matrix_spec){.array = array}), 1);
    sluice_data *on_cores = create(flow, many, (sluice_matrix_spec){.prefer_cores = true});
    sluice_reserve(flow, on_cores, 1);
    sluice_data_destroy(on_cores);
    flow_reserve(flow, create(flow, many, (sluice_matrix_spec){0}), 1);
    sluice_reserve(flow, reserved(flow, ON_A_GPU * 2 / 3), 1);
    EXPECT(memory->pinned.bytes == 0);

    reserved(flow, ON_A_GPU * 2 / 3);
    EXPECT(memory->pinned.bytes > ON_A_GPU * TILE && memory->pinned.bytes < 2 * MIB);
    EXPECT(count_facts(flow, "is pinned") == 1);
    reserved(flow, 16 * MIB / TILE);
    EXPECT(memory->pinned.bytes == round_up(memory->host.budget, getpagesize()));
    return sluice_wait(flow);
}

static void only_data_that_streams_is_pinned_and_only_within_the_budget(void **state)
{
    (void)state;
    const struct sim_machine machine = with_gpus(1);
    assert_ok(sim_run(&machine, NULL, reserve_more_and_more, NULL, NULL));
}

/* Sweep 0 writes, and each later one checks what the one before has left. */
static sluice_status sweep_body(sluice_task *task, const sluice_tile tiles[], const void *value)
{
    (void)task;
    const int sweep = *(const int *)value;
    uint8_t *bytes = tiles->data;
    for (int64_t i = 0; i < tiles->rows; i++) {
        const int64_t first = i % 251 + tiles->first_col;
        EXPECT(!sweep || bytes[i] == (uint8_t)(first + sweep - 1));
        bytes[i] = (uint8_t)(first + sweep);
    }
    return SLUICE_OK;
}

static void sweep_over(sluice_flow *flow, sluice_data *data)
{
    static const sluice_kernel kernel = {.name = "sweep", .cpu = sweep_body, .cuda = sweep_body};
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int64_t j = 0; j < sluice_all(data).end_j; j++)
            sluice_submit(flow, &kernel,
                          sweep ? SLUICE_UPDATE(data, 0, j) : SLUICE_WRITE(data, 0, j),
                          SLUICE_VALUE(sweep));
}

static bool has_staged(const sluice_flow *flow)
{
    bool any = false;
    for (int gpu = 0; gpu < flow->memory.gpu_count; gpu++)
        any |= flow->memory.gpus[gpu]->upload.peak || flow->memory.gpus[gpu]->download.peak;
    return any;
}

static sluice_status stream_directly(sluice_flow *flow, void *context)
{
    const int64_t tiles = *(const int64_t *)context;
    /* Data that was not reserved has taken the start of the host. */
    sweep_over(flow, create(flow, 2 * MIB / TILE, (sluice_matrix_spec){.prefer_cores = true}));
    sweep_over(flow, reserved(flow, tiles));
    EXPECT(count_after_wait(flow, SLUICE_BYTES_TO_GPU) >= tiles * TILE);
    EXPECT((count_after_wait(flow, SLUICE_BYTES_FROM_FILE) > 0) == (tiles * TILE > 8 * MIB));
    EXPECT(!has_staged(flow));
    return SLUICE_OK;
}

static void reserved_tiles_need_no_staging_even_when_they_spill(void **state)
{
    (void)state;
    for (int gpus = 1; gpus <= 2; gpus++) {
        const struct sim_machine machine = with_gpus(gpus);
        assert_ok(sim_run(&machine, NULL, stream_directly, &(int64_t){100}, NULL));
        assert_ok(sim_run(&machine, NULL, stream_directly, &(int64_t){400}, NULL));
    }
}

static sluice_status stream_after_a_refusal(sluice_flow *flow, void *context)
{
    const struct sim_machine *machine = context;
    sweep_over(flow, reserved(flow, 100));
    reserved(flow, 100);
    EXPECT(!sluice_wait(flow) && has_staged(flow));
    EXPECT(flow->memory.pinned.bytes == machine->pinnable_bytes);
    EXPECT(count_facts(flow, "through staging: a simulated refusal") == 1);
    return SLUICE_OK;
}

static void what_cannot_be_pinned_is_staged(void **state)
{
    (void)state;
    struct sim_machine machine = with_gpus(1);
    for (machine.pinnable_bytes = 0; machine.pinnable_bytes <= MIB; machine.pinnable_bytes += MIB)
        assert_ok(sim_run(&machine, NULL, stream_after_a_refusal, &machine, NULL));
}

static sluice_status pin_and_run_graph(sluice_flow *flow, void *spec)
{
    sluice_data_destroy(reserved(flow, INT64_C(100) * ON_A_GPU));
    EXPECT(flow->memory.pinned.bytes > 0);
    return random_graph_check(flow, spec);
}

static void random_graphs_give_the_serial_result(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct sim_machine machine = with_gpus(1 + (int)seed % 3);
        machine.seed = seed;
        machine.ranks = 1 + (int)seed % 2;
        machine.gpu_bytes = 5 * TILE;
        machine.host_bytes = 250 * KIB;
        machine.pinnable_bytes = seed % 4 ? INT64_MAX : 64 * KIB;
        struct graph_spec spec = {seed, 200, 30 + (int)seed, seed % 5 ? 0 : 20, graph_mix_cpu};
        assert_ok(sim_run(&machine, NULL, pin_and_run_graph, &spec, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_data_that_streams_is_pinned_and_only_within_the_budget),
        cmocka_unit_test(reserved_tiles_need_no_staging_even_when_they_spill),
        cmocka_unit_test(what_cannot_be_pinned_is_staged),
        cmocka_unit_test(random_graphs_give_the_serial_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
