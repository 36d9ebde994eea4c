pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# sluice_test_program(NAME SOURCE...): a cmocka program that may reach inside the library.
function(sluice_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE sluice_internal PkgConfig::CMOCKA)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

if(mpich IN_LIST SLUICE_MPI_FLAVOURS AND NOT SLUICE_SANITIZE)
  add_library(yielding_ucx MODULE support/yielding_ucx.c)
  target_link_libraries(yielding_ucx PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(yielding_ucx PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  list(INSERT SLUICE_MPIRUN_mpich 1 -genv LD_PRELOAD ${CMAKE_CURRENT_BINARY_DIR}/libyielding_ucx.so)
endif()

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
  # No test is tuned by the user's profile, or replaces it.
  list(PREPEND TEST_ENVIRONMENT SLUICE_PROFILE=none SLUICE_CACHE=${PROJECT_BINARY_DIR}/tests/cache)
  add_test(NAME ${name} COMMAND ${TEST_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${TEST_TIMEOUT} SKIP_RETURN_CODE 77
                       LABELS "${TEST_LABELS}" ENVIRONMENT "${TEST_ENVIRONMENT}")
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

# sluice_mpi_only_program(NAME FLAVOUR SOURCE...): a cmocka program that knows MPI and not Sluice.
function(sluice_mpi_only_program name flavour)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests
                             ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE mpi_${flavour} PkgConfig::CMOCKA Threads::Threads
                                        ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(${name} sluice_shim_mpi_${flavour})
endfunction()

# sluice_add_shim_test(NAME FLAVOUR RANKS COMMAND ... [ENVIRONMENT A=B ...] [TAKEN Isend ...]
#                      [PRINTS REGEX ...])
# The test NAME_FLAVOUR runs each rank with the shim preloaded, packing all that it can. Some rank's
# report must show that it took each routine of TAKEN, and some line must match each REGEX.
function(sluice_add_shim_test name flavour ranks)
  cmake_parse_arguments(SHIM "" "" "COMMAND;ENVIRONMENT;TAKEN;PRINTS" ${ARGN})
  list(TRANSFORM SHIM_TAKEN REPLACE ".+" "sluice: MPI_\\0 taken [1-9]")
  sluice_add_test(${name}_${flavour} LABELS mpi TIMEOUT 120
                  COMMAND ${PROJECT_SOURCE_DIR}/tests/shim/prints.sh ${SHIM_TAKEN} ${SHIM_PRINTS} --
                          ${SLUICE_MPIRUN_${flavour}} ${ranks}
                          env LD_PRELOAD=$<TARGET_FILE:sluice_shim_mpi_${flavour}> ${SHIM_COMMAND}
                  ENVIRONMENT CMOCKA_TEST_ABORT=1 SLUICE_REPORT=1 SLUICE_MPI_PACK=always
                              ${SHIM_ENVIRONMENT})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
