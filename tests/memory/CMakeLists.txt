sluice_unit_test(tier test_tier.c)
sluice_unit_test(memory_pinning test_pinning.c)
