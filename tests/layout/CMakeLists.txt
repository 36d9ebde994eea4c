sluice_unit_test(layout_forms test_forms.c random_layout.c)
sluice_unit_test(layout_packing test_packing.c random_layout.c)
