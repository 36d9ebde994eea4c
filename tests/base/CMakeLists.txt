sluice_unit_test(settings test_settings.c)
