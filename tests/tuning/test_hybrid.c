/* Cores and GPUs share one factorization or product: the answer, and who did how much. */
#include "flow/state.h"
#include "linalg/problem.h"
#include "machine/profile_cache.h"

enum { TILE = 6, ORDER = 16 * TILE - 1, GEMM = 0 /* among the methods */ };

struct trial {
    uint64_t seed;
    int method;
    sluice_type type;
    bool is_irregular;
    double cores_share; /* of the flops of all ranks */
};

/* So far, on this rank's cores and on its GPUs. */
static void add_flops_done(sluice_flow *flow, int64_t sign, int64_t sums[2])
{
    assert_ok(sluice_wait(flow));
    for (int i = 0; i < flow->cores.count; i++)
        sums[0] += sign * (int64_t)flow->cores.workers[i].flops;
    for (int i = 0; i < flow->hardware.gpu_count; i++)
        sums[1] += sign * (int64_t)flow->gpus[i].flops;
}

static struct dense_matrix stored(sluice_flow *flow, const struct trial *trial, struct dense A,
                                  sluice_part part, uint64_t *random)
{
    const int64_t tile = TILE + (trial->is_irregular ? random_below(random, 3) : 0);
    const sluice_matrix_spec spec = {
        .type = trial->type, .part = part, .tile_rows = tile, .tile_cols = tile};
    return dense_to_flow(flow, A, spec, random_below(random, 2));
}

static void factor(sluice_flow *flow, const struct trial *trial, uint64_t *random, int64_t flops[2])
{
    struct problem p = {.flow = flow, .type = trial->type, .method = trial->method};
    p.A = random_for(p.method, p.type, ORDER, random);
    p.part = p.method == SLUICE_CHOLESKY ? random_below(random, 3) : SLUICE_FULL;
    p.stored = stored(flow, trial, p.A, p.part, random);
    add_flops_done(flow, -1, flops);
    assert_ok(sluice_factor(flow, p.method, p.stored.data, 0, &p.factors));
    add_flops_done(flow, 1, flops);

    const struct dense B = dense_random(p.type, ORDER, 2, random);
    assert_below(solve_for(&p, SLUICE_AS_IS, B, random), ORDER * dense_epsilon(p.type));
    dense_free(B);
    problem_close(&p);
}

static void multiply(sluice_flow *flow, const struct trial *trial, uint64_t *random,
                     int64_t flops[2])
{
    const struct dense A = dense_random(trial->type, ORDER, ORDER / 3, random);
    const struct dense B = dense_random(trial->type, ORDER / 3, ORDER, random);
    const struct dense C = dense_random(trial->type, ORDER, ORDER, random);
    const struct dense expected = dense_product(SLUICE_AS_IS, A, SLUICE_AS_IS, B);
    for (int64_t at = 0; at < C.rows * C.cols; at++)
        expected.values[at] += C.values[at];
    const struct dense_matrix a = stored(flow, trial, A, SLUICE_FULL, random);
    const struct dense_matrix b = stored(flow, trial, B, SLUICE_FULL, random);
    const struct dense_matrix c = stored(flow, trial, C, SLUICE_FULL, random);
    add_flops_done(flow, -1, flops);
    assert_ok(sluice_gemm(flow, sluice_real(1), sluice_whole(a.data), sluice_whole(b.data),
                          sluice_real(1), sluice_whole(c.data)));
    add_flops_done(flow, 1, flops);

    const struct dense result = dense_from_flow(flow, c.data);
    assert_below(dense_distance(result, expected),
                 ORDER * dense_epsilon(trial->type) * dense_norm(expected));
    assert_ok(dense_release(flow, a));
    assert_ok(dense_release(flow, b));
    assert_ok(dense_release(flow, c));
    const struct dense all[] = {A, B, C, expected, result};
    for (int i = 0; i < COUNT_OF(all); i++)
        dense_free(all[i]);
}

static sluice_status attempt(sluice_flow *flow, void *context)
{
    struct trial *trial = context;
    uint64_t random = trial->seed;
    int64_t flops[2] = {0};
    (trial->method == GEMM ? multiply : factor)(flow, trial, &random, flops);
    assert_ok(flow_combine(flow, NET_SUM, flops, COUNT_OF(flops)));
    trial->cores_share = (double)flops[0] / (double)(flops[0] + flops[1]);
    return SLUICE_OK;
}

static const int methods[] = {GEMM, SLUICE_CHOLESKY, SLUICE_LU, SLUICE_QR};

static struct sim_machine machine_with(struct profile *profile, int ranks, uint64_t seed)
{
    assert_ok(profile_read(EVEN, profile));
    struct sim_machine machine = sim_machine_of(ranks, seed);
    machine.profile = profile;
    machine.gpus = 1;
    return machine;
}

static void answers_are_right_on_any_machine(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < (real_flow ? 4U : 16U); seed++) {
        uint64_t random = ~seed;
        struct profile profile;
        struct sim_machine machine = machine_with(&profile, 1 + random_below(&random, 4), seed);
        machine.cores = 2 + random_below(&random, 2);
        machine.gpus = 1 + random_below(&random, 2);
        machine.has_peer_copies = random_below(&random, 2);
        machine.is_all_pinned = random_below(&random, 2);
        machine.gpu_bytes = seed / 4 % 2 ? 128 * KIB : MIB;
        machine.host_bytes = seed / 4 == 3 ? 192 * KIB : 8 * MIB;
        machine.ranks_without_gpus = seed / 4 == 2 && machine.ranks > 1;
        struct trial trial = {seed, methods[seed % 4], SLUICE_F32 + random_below(&random, 4),
                              .is_irregular = true};
        assert_ok(real_flow ? attempt(real_flow, &trial)
                            : sim_run(&machine, NULL, attempt, &trial, NULL));
        require(trial.cores_share > 0.02 && trial.cores_share < 1, "seed %d: the cores did %g",
                (int)seed, trial.cores_share);
    }
}

static double share_of(const struct sim_machine *machine, int method, const char *setting)
{
    struct trial trial = {.method = method, .type = SLUICE_F64};
    assert_ok(sim_run(machine, (const char *[]){setting, NULL}, attempt, &trial, NULL));
    return trial.cores_share;
}

static void cores_get_nearly_their_proportion_and_never_more(void **state)
{
    (void)state;
    struct profile profile;
    struct sim_machine machine = machine_with(&profile, 1, 0);
    for (int i = 0; i < COUNT_OF(methods) && !real_flow; i++) {
        for (machine.cores = 1; machine.cores <= 2; machine.cores++) {
            const double due = machine.cores / (machine.cores + 1.0);
            const double share = share_of(&machine, methods[i], NULL);
            require(share <= due && share > 0.7 * due, "method %d: %g of %g", methods[i], share,
                    due);
        }
    }
}

static void cores_get_nothing_where_they_would_be_late_or_are_not_wanted(void **state)
{
    (void)state;
    struct profile profile;
    struct sim_machine machine = machine_with(&profile, 1, 0);
    if (real_flow)
        return;
    assert_true(share_of(&machine, GEMM, "hybrid=0") == 0);
    profile.to_gpu.latency = 1;
    assert_true(share_of(&machine, GEMM, NULL) == 0);
    profile.to_gpu.latency = 0;
    profile.gpu.in_double[TIMED_GEMM].points[0].flops *= 300;
    assert_true(share_of(&machine, GEMM, NULL) == 0);
    machine.profile = NULL;
    assert_true(share_of(&machine, GEMM, NULL) == 0);
}

int main(int argc, char *argv[])
{
    (void)argv;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(answers_are_right_on_any_machine),
        cmocka_unit_test(cores_get_nearly_their_proportion_and_never_more),
        cmocka_unit_test(cores_get_nothing_where_they_would_be_late_or_are_not_wanted),
    };
    real_flow_open(argc);
    if (real_flow && !sluice_flow_gpus(real_flow))
        return 77;
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return sluice_flow_destroy(real_flow) || failed;
}
