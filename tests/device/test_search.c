/* test_device_search DRIVER_VERSION FILE...: loading cuBLAS and cuSOLVER maps all these files. */
#include "support/test.h"

#include "device/cuda/libraries.h"

#include <limits.h>
#include <stdio.h>

static bool is_mapped(const char *file)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    char line[2 * PATH_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, maps))
        found = strstr(line, file) != NULL;
    fclose(maps);
    return found;
}

static void the_libraries_come_from_these_files(void **state)
{
    char **arguments = *state;
    const int driver_version = (int)strtol(arguments[1], NULL, 10);
    struct cublas_library cublas;
    struct cusolver_library cusolver;
    /* As in a flow, whose survey of the GPUs has loaded cuBLAS before they are opened. */
    assert_ok(cublas_load(driver_version, &cublas));
    assert_ok(cublas_load(driver_version, &cublas));
    assert_ok(cusolver_load(&cublas, &cusolver));
    for (char **file = arguments + 2; *file; file++)
        if (!is_mapped(*file))
            fail_msg("%s is not loaded", *file);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_libraries_come_from_these_files, argv)};
    return argc > 2 ? cmocka_run_group_tests(tests, NULL, NULL) : 2;
}
