/* test_device_absent GPUS TEXT: in this environment, that many GPUs open and a fact holds TEXT. */
#include "support/test.h"

#include "base/settings.h"
#include "device/facts_text.h"
#include "device/gpus.h"

static void the_facts_name_what_is_absent(void **state)
{
    char **arguments = *state;
    struct facts facts = {0};
    struct gpu_survey survey;
    struct device *devices[MAX_GPUS];
    gpus_survey(&facts, &survey);
    const struct gpu_request request = {&survey, 1, 0, SETTING_AUTO, SETTING_AUTO, NULL, NULL, 0};
    const int opened = gpus_open(&request, &facts, devices);

    assert_contains(facts_text(&facts), arguments[2]);
    assert_int_equal(opened, strtol(arguments[1], NULL, 10));
    for (int i = 0; i < opened; i++)
        devices[i]->ops->close(devices[i]);
    facts_free(&facts);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(the_facts_name_what_is_absent, argv)};
    return argc == 3 ? cmocka_run_group_tests(tests, NULL, NULL) : 2;
}
