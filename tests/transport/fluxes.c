#include "transport/fluxes.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

json_t *example(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.json", EXAMPLES, name);
    json_t *problem = json_load_file(path, 0, NULL);
    require(problem, "cannot read %s", path);
    return problem;
}

void save_problem(json_t *problem)
{
    assert_int_equal(json_dump_file(problem, "p.json", 0), 0);
    json_decref(problem);
}

const struct outcome *solve(int ranks, double tolerance, const char *options)
{
    remove("flux.npy");
    const struct outcome *outcome =
        run(ranks, "sluice transport p.json -o flux.npy --json %s", options);
    assert_succeeded(outcome);
    assert_below(fabs(number_at(outcome, "balance")), tolerance);
    return outcome;
}

struct flux flux_load(const char *path)
{
    static const char start[] = "{'descr': '<f8', 'fortran_order': False, 'shape': (";
    size_t size = 0;
    char *bytes = file_read(path, &size);
    require(size > 64 && memcmp(bytes, "\x93NUMPY\1\0", 8) == 0, "%s is no .npy file", path);
    const size_t offset = 10 + (unsigned char)bytes[8] + 256 * (size_t)(unsigned char)bytes[9];
    require(offset % 64 == 0 && offset < size && bytes[offset - 1] == '\n', "a bad header");
    assert_memory_equal(bytes + 10, start, strlen(start));

    struct flux flux = {0};
    char *at = bytes + 10 + strlen(start) - 1;
    long *const shape[] = {&flux.groups, &flux.z, &flux.y, &flux.x};
    for (int i = 0; i < 4; i++)
        *shape[i] = strtol(at + 1, &at, 10);
    assert_int_equal(*at, ')');
    assert_int_equal(size - offset, flux_count(flux) * sizeof(double));
    flux.values = memmove(bytes, bytes + offset, size - offset);
    return flux;
}

double distance_from(struct flux expected)
{
    const struct flux flux = flux_load("flux.npy");
    assert_int_equal(flux_count(flux), flux_count(expected));
    double distance = 0, largest = 0;
    for (long i = 0; i < flux_count(flux); i++) {
        const double difference = fabs(flux.values[i] - expected.values[i]);
        if (isnan(difference) || difference > distance)
            distance = difference;
        largest = fmax(largest, fabs(expected.values[i]));
    }
    free(flux.values);
    return distance / largest;
}
