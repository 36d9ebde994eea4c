sluice_unit_test(settings test_settings.c)
sluice_unit_test(containers test_containers.c)
