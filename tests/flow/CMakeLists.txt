foreach(name random_graphs ranks tasks tiers)
  sluice_unit_test(flow_${name} test_${name}.c)
  target_link_libraries(test_flow_${name} PRIVATE test_support)
endforeach()
