sluice_unit_test(tier test_tier.c)
