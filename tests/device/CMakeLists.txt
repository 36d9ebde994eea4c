sluice_unit_test(device_share test_share.c)
