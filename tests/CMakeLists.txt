pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# sluice_test_program(NAME SOURCE...): a cmocka program that may reach inside the library.
function(sluice_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE sluice_internal PkgConfig::CMOCKA)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

# Builds only what the tests labelled "runtime" run.
add_custom_target(runtime_tests)

# sluice_add_test(NAME COMMAND ... [LABELS ...] [ENVIRONMENT A=B ...] [TIMEOUT SECONDS])
# Every test has a time-out, and exit status 77 skips it. Tests labelled "runtime" also run under
# the sanitizers, and those labelled "gpu" also run on hardware.
function(sluice_add_test name)
  cmake_parse_arguments(TEST "" TIMEOUT "COMMAND;LABELS;ENVIRONMENT" ${ARGN})
  if(NOT TEST_TIMEOUT)
    set(TEST_TIMEOUT 180)
  endif()
  add_test(NAME ${name} COMMAND ${TEST_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${TEST_TIMEOUT} SKIP_RETURN_CODE 77
                       LABELS "${TEST_LABELS}" ENVIRONMENT "${TEST_ENVIRONMENT}")
  if(name MATCHES "openmpi|mpich") # ranks poll, and would starve a test beside them
    set_tests_properties(${name} PROPERTIES PROCESSORS 4)
  endif()
  if(runtime IN_LIST TEST_LABELS)
    string(REGEX MATCHALL "[^;:>]+" words "${TEST_COMMAND}") # also opens $<TARGET_FILE:name>
    foreach(word IN LISTS words)
      if(TARGET ${word})
        add_dependencies(runtime_tests ${word})
      endif()
    endforeach()
  endif()
endfunction()

# sluice_unit_test(NAME SOURCE...): one program, run as it is, on CPUs.
function(sluice_unit_test name)
  sluice_test_program(test_${name} ${ARGN})
  sluice_add_test(${name} COMMAND test_${name} LABELS runtime ENVIRONMENT SLUICE_GPUS=0)
endfunction()

# sluice_threads_test(NAME PATTERN): those of a unit test's cases that run on real threads, by
# themselves, for the thread sanitizer.
function(sluice_threads_test name pattern)
  sluice_add_test(${name}_threads COMMAND test_${name} ${pattern} LABELS runtime
                  ENVIRONMENT SLUICE_GPUS=0)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
