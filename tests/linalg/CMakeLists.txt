foreach(name blas blas_arguments blas_traffic cholesky distribution locality qr lu)
  sluice_unit_test(linalg_${name} test_${name}.c)
  target_link_libraries(test_linalg_${name} PRIVATE test_support)
endforeach()

foreach(name norm factors mixed)
  sluice_unit_test(linalg_${name} test_${name}.c)
  target_link_libraries(test_linalg_${name} PRIVATE test_support)
endforeach()

sluice_unit_test(linalg_traffic test_traffic.c ${PROJECT_SOURCE_DIR}/bench/traffic/count.c)
target_include_directories(test_linalg_traffic PRIVATE ${PROJECT_SOURCE_DIR}/bench)

target_sources(test_linalg_qr PRIVATE qr_check.c)
