#include "base/number.h"
#include "base/settings.h"
#include "support/test.h"

static sluice_status read_item(const char *item, struct settings *settings)
{
    return settings_read((const char *[]){item, NULL}, settings);
}

static void sizes_take_binary_suffixes(void **state)
{
    (void)state;
    const struct {
        const char *item;
        int64_t bytes;
    } cases[] = {{"host-memory=4096", 4096},
                 {"host-memory=256M", 256 * MIB},
                 {"host-memory=4g", 4 * GIB},
                 {"host-memory=1.5GiB", 3 * GIB / 2},
                 {"host-memory=64KB", 64 * KIB}};
    struct settings settings;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(read_item(cases[i].item, &settings));
        assert_int_equal(settings.host_memory, cases[i].bytes);
    }
}

static void bad_settings_are_named(void **state)
{
    (void)state;
    struct settings settings;
    assert_fails(read_item("threads=0", &settings), SLUICE_EINVAL, "threads must be");
    assert_fails(read_item("tile=12x", &settings), SLUICE_EINVAL, "'12x'");
    assert_fails(read_item("gpus=", &settings), SLUICE_EINVAL, "gpus must be");
    assert_fails(read_item("gpu-memory=4X", &settings), SLUICE_EINVAL, "such as 256M");
    assert_fails(read_item("gpu-memory=-1G", &settings), SLUICE_EINVAL, "such as 256M");
    assert_fails(read_item("thread=2", &settings), SLUICE_EINVAL, "'thread=2' is no setting");
}

static void the_list_overrides_the_environment(void **state)
{
    (void)state;
    struct settings settings;
    setenv("SLUICE_TILE", "48", 1);
    assert_ok(settings_read(NULL, &settings));
    assert_int_equal(settings.tile, 48);

    setenv("SLUICE_TILE", "many", 1);
    assert_fails(settings_read(NULL, &settings), SLUICE_EINVAL, "SLUICE_TILE");
    assert_ok(read_item("tile=19", &settings));
    assert_int_equal(settings.tile, 19);
    unsetenv("SLUICE_TILE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_binary_suffixes),
        cmocka_unit_test(bad_settings_are_named),
        cmocka_unit_test(the_list_overrides_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
