/* Real runs of `sluice probe` on two ranks: a planted fault must be found, and nothing else. */
#include "support/child.h"
#include "support/table.h"

#include <inttypes.h>
#include <jansson.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static const char launcher[] = BENCH_PROGRAMS "/bench_two_ranks";
static const char sluice_program[] = BENCH_PROGRAMS "/sluice";

struct planting {
    const char *name;
    const char *wrapper[3]; /* around each rank */
    const char *kind;       /* of the one finding; NULL for none */
};

static bool is_diagnosed(const struct planting *planting, const char *seconds)
{
    const char *const *wrapper = planting->wrapper;
    const char *const command[] = {launcher,  wrapper[0],  wrapper[1], wrapper[2], sluice_program,
                                   "probe",   "--seconds", seconds,    "--gpus=0", "--no-keep",
                                   "--quiet", "--json",    NULL};
    double peak = 0;
    char *text = child_output(command, &peak);
    json_t *profile = json_loads(text, 0, NULL);
    const json_t *findings = json_object_get(profile, "findings");
    if (!json_is_array(findings))
        die("the probe printed no findings: %.200s", text);
    size_t right = 0, wrong = 0;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *kind = json_string_value(json_object_get(finding, "kind"));
        if (planting->kind && strcmp(kind, planting->kind) == 0) {
            right++;
            continue;
        }
        wrong += strcmp(kind, "busy_node") != 0; /* a shared machine may well be */
        table_note("probe_diagnosis: %s also gave: %s", planting->name,
                   json_string_value(json_object_get(finding, "text")));
    }
    const bool is_exact = !wrong && right == (planting->kind != NULL);
    json_decref(profile);
    free(text);
    return is_exact;
}

int main(int argc, char **argv)
{
    static const struct defaults defaults = {"the seconds of each probe", 4, 1, 5};
    const struct options options = options_parse(argc, argv, &defaults);
    char seconds[32];
    char cpu[16];
    snprintf(seconds, sizeof seconds, "%" PRId64, options.size);
    snprintf(cpu, sizeof cpu, "%d", sched_getcpu());
    const struct planting plantings[] = {
        {"TCP on one node",
         {"env", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo"},
         "tcp"},
        {"two ranks on one core", {"taskset", "-c", cpu}, "shared_core"},
        {"a healthy run", {"env", "--", "env"}, NULL},
    };
    for (int i = 0; i < COUNT_OF(plantings); i++) {
        struct side right = {.count = 1};
        const struct side all = {.name = "all runs", .figures = {options.pairs}, .count = 1};
        for (int run = 0; run < options.pairs; run++)
            right.figures[0] += is_diagnosed(&plantings[i], seconds);
        table_row((struct goal){"runs", HIGHER, 1, options.judged}, &right, &all, "diagnosis of %s",
                  plantings[i].name);
    }
    table_note(
        "probe_diagnosis: a run counts if it finds the planted fault, and no other but load");
    return 0;
}
