/*
 * Each fuzz target on its seeds, which include all that fuzzing has found. Those whose names start
 * with "bad-" must be refused, and the others accepted.
 */
#include "fuzz/targets.h"
#include "support/test.h"

#include <glob.h>
#include <limits.h>
#include <unistd.h>

enum { LONGEST_SEED = 8192, CUTS = 4 };

static void replay(const struct fuzz_target *target, const char *path)
{
    static char bytes[LONGEST_SEED];
    FILE *file = fopen(path, "rb");
    require(file, "cannot open %s", path);
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    require(size < sizeof bytes, "%s is too long", path);

    const bool is_bad = strncmp(basename(path), "bad-", 4) == 0;
    require(fuzz_run(target, bytes, size) != is_bad, "%s was %s: %s", path,
            is_bad ? "accepted" : "refused", sluice_error_message());
    for (size_t cut = 1; cut < CUTS; cut++)
        fuzz_run(target, bytes, size * cut / CUTS);
}

static void every_parser_keeps_its_promises(void **state)
{
    (void)state;
    require(chdir(SEEDS) == 0, "cannot enter %s", SEEDS);
    for (const struct fuzz_target *target = fuzz_targets; target->name; target++) {
        char pattern[PATH_MAX];
        glob_t seeds;
        snprintf(pattern, sizeof pattern, "%s/*", target->name);
        require(glob(pattern, 0, NULL, &seeds) == 0, "%s has no seeds", target->name);
        for (size_t k = 0; k < seeds.gl_pathc; k++)
            replay(target, seeds.gl_pathv[k]);
        globfree(&seeds);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_parser_keeps_its_promises)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
