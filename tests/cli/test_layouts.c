/* sluice bench pack and sluice bench halo. Both check their own results, so success says much. */
#include "cli/run.h"

enum { FAMILIES = 12 };

/* The double runs a GPU's threads one by one, so it gets a single small layout. */
static const char *smallest(void)
{
    return has_double() ? "oc/1" : "/1";
}

static void assert_rows(const struct outcome *outcome, int ranks, const char *const keys[])
{
    assert_succeeded(outcome);
    assert_int_equal(number_at(outcome, "ranks"), ranks_or_one(ranks));
    const json_t *rows = json_object_get(outcome->json, "layouts");
    assert_int_equal(json_array_size(rows), has_double() ? 1 : FAMILIES);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const struct outcome row = {
            .out = outcome->out, .err = outcome->err, .json = json_array_get(rows, i)};
        size_t figures = 0;
        for (const char *const *key = keys; *key; key++) {
            if (has_double() || !strstr(*key, "gpu_")) {
                assert_below(0, number_at(&row, *key));
                figures++;
            }
        }
        assert_int_equal(json_object_size(row.json), 4 + figures);
        if (strcmp(text_at(&row, "name"), "specfem3D_oc/1") == 0) {
            assert_string_equal(text_at(&row, "parameters"), "N=3697 count=493");
            assert_int_equal(number_at(&row, "blocks"), 493);
            assert_int_equal(number_at(&row, "packed_bytes"), 1972);
        }
    }
}

static void pack_reports_each_layout_once(void **state)
{
    (void)state;
    assert_rows(run(2, "sluice bench pack %s --repeat 1 --json", smallest()), 2,
                (const char *[]){"pack_gbs", "unpack_gbs", "hand_pack_gbs", "hand_unpack_gbs",
                                 "memcpy_gbs", "gpu_fused_us", "gpu_separate_us", NULL});
}

static void halo_reports_each_layout_once(void **state)
{
    (void)state;
    const struct outcome *outcome = run(2, "sluice bench halo --repeat=1 --json %s", smallest());
    if (MPI_COUNT)
        assert_rows(outcome, 2, (const char *[]){"halo_us", "mpi_us", "gpu_halo_us", NULL});
    else
        assert_refused(outcome, 3, "install an MPI");
}

static void tables_have_a_header_and_a_line_a_layout(void **state)
{
    (void)state;
    static const char *const names[] = {"pack", "halo"};
    for (int i = 0; i < (MPI_COUNT ? 2 : 1); i++) {
        const struct outcome *outcome = run(3, "sluice bench %s mg_x/1 --repeat 1", names[i]);
        assert_succeeded(outcome);
        assert_int_equal(occurrences(outcome->out, "\n"), 3);
        assert_contains(outcome->out, i ? "halo_us" : "hand_unpack_gbs");
        assert_contains(outcome->out, "NAS_MG_x/1            256      2048");
        assert_int_equal(strstr(outcome->out, "gpu_") != NULL, has_double());
    }
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    assert_refused(run(2, "sluice bench halo nothing"), 2, "no layout has 'nothing'");
    if (ranks_or_one(2) > 1)
        return;
    assert_refused(run(1, "sluice bench pack nothing"), 2, "no layout has 'nothing'");
    assert_refused(run(1, "sluice bench pack fft wrf"), 2, "one argument too many");
    assert_refused(run(1, "sluice bench halo FFT/3"), 2, "too large");
    assert_refused(run(1, "sluice bench halo --repeat 0"), 2, "--repeat must be");
    assert_refused(run(1, "SLUICE_MPI=none sluice bench halo"), 2, "openmpi or mpich");
    assert_refused(run(1, "cp \"$(command -v sluice)\" moved && ./moved bench halo"), 3,
                   "is missing: install an MPI");
    if (MPI_COUNT)
        assert_refused(run(1, "sluice bench halo --threads many"), 2, "threads");
}

int main(int argc, char *argv[])
{
    run_setup(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pack_reports_each_layout_once),
        cmocka_unit_test(halo_reports_each_layout_once),
        cmocka_unit_test(tables_have_a_header_and_a_line_a_layout),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
