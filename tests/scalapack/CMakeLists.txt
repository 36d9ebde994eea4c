# The ScaLAPACK shim under Debian's testers and under our own driver.
if(SLUICE_SANITIZE) # a sanitized shim fits no ordinary program
  return()
endif()

find_path(SLUICE_SCALAPACK_TESTERS openmpi-tests PATHS ENV CMAKE_PREFIX_PATH /usr
          PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack NO_DEFAULT_PATH)
set(SLUICE_MKL "" CACHE PATH "A folder with MKL's libraries, for a thorough test of the ScaLAPACK shim")

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(driver_sources matrices products factorizations extremes refusals main)
list(TRANSFORM driver_sources REPLACE ".+" "${here}/driver/\\0.F90")
set(on_cores SLUICE_GPUS=0)
set(on_double ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=1 CUDA_DOUBLE_MEMORY_MIB=16)
set(places cores)
if(SLUICE_HAVE_CUDA)
  list(APPEND places double)
endif()

# shim_test(NAME RANKS PLACE COMMAND ... ROUTINES ... [ENVIRONMENT ...] [LABELS ...]), for `flavour`.
# A "?" in a routine stands for `letter`, the precision.
function(shim_test name ranks place)
  cmake_parse_arguments(SHIM "" "" "COMMAND;ROUTINES;ENVIRONMENT;LABELS" ${ARGN})
  list(TRANSFORM SHIM_ROUTINES REPLACE "\\?" ${letter})
  list(JOIN SHIM_ROUTINES " " routines)
  sluice_add_test(scalapack_${name}_${ranks}_${place}_${flavour} LABELS ${SHIM_LABELS}
                  TIMEOUT 400
                  ENVIRONMENT OPENBLAS_NUM_THREADS=1 ${on_${place}} ${SHIM_ENVIRONMENT}
                  COMMAND ${here}/shimmed.sh $<TARGET_FILE:sluice_shim_scalapack_${flavour}>
                          ${here}/inputs/${ranks}_ranks ${routines}
                          ${SLUICE_MPIRUN_${flavour}} ${ranks} -- ${SHIM_COMMAND})
endfunction()

# Sets `driver` to the program in the precision `letter`, linked with ARGN; to a missing file if it
# cannot be built.
function(add_driver name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_${letter})
  set(driver ${folder}/driver PARENT_SCOPE)
  get_filename_component(bin ${SLUICE_LAUNCHER_${flavour}} DIRECTORY)
  find_program(SLUICE_MPIFORT_${flavour} NAMES mpifort.${flavour} mpifort PATHS ${bin}
               NO_DEFAULT_PATH)
  file(WRITE ${folder}/trial.f90 "use mpi\ncall blacs_exit(0)\nend\n")
  execute_process(COMMAND ${SLUICE_MPIFORT_${flavour}} trial.f90 ${ARGN} -o trial
                  WORKING_DIRECTORY ${folder} RESULT_VARIABLE result OUTPUT_QUIET ERROR_QUIET)
  if(result STREQUAL 0)
    add_custom_command(OUTPUT ${folder}/driver DEPENDS ${driver_sources} ${here}/driver/precision.inc
                       COMMAND ${SLUICE_MPIFORT_${flavour}} -DIN_${letter} -ffree-line-length-none
                               ${driver_sources} ${ARGN} -o driver
                       WORKING_DIRECTORY ${folder} VERBATIM)
    add_custom_target(scalapack_driver_${name}_${letter} ALL DEPENDS ${folder}/driver)
  endif()
endfunction()

# Sets `label`: `make test` runs only what ARGN lists.
function(quick_if key)
  set(label thorough PARENT_SCOPE)
  if(key IN_LIST ARGN)
    set(label "" PARENT_SCOPE)
  endif()
endfunction()

set(all_routines p?gemm p?syrk p?trsm p?potrf p?potrs p?posv p?getrf p?getrs p?gesv p?geqrf)

function(add_driver_tests name)
  set(routines ${all_routines})
  if(letter MATCHES "[cz]")
    list(APPEND routines p?herk)
  endif()
  foreach(place IN LISTS places)
    quick_if(${name}_${letter}_${place} openmpi_s_cores openmpi_d_cores openmpi_c_cores
             openmpi_z_double mpich_d_cores)
    shim_test(${name}_driver_${letter} 2 ${place} COMMAND ${driver} valid 45 3 ROUTINES ${routines}
              ENVIRONMENT SLUICE_TILE=8 LABELS ${label})
    quick_if(${name}_${letter}_${place} openmpi_d_cores openmpi_c_double)
    shim_test(${name}_extreme_${letter} 2 ${place} COMMAND ${driver} extreme LABELS ${label}
              ROUTINES p?trsm p?potrf p?getrf p?getrs p?gesv p?geqrf ENVIRONMENT SLUICE_TILE=8)
  endforeach()
  quick_if(${name}_${letter} openmpi_s)
  shim_test(${name}_refused_${letter} 2 cores COMMAND ${driver} refused LABELS ${label}
            ROUTINES -p?gemm -p?syrk -p?potrf -p?getrf -p?gesv -p?geqrf)
  # With the tiles of Sluice's choice, and beyond what ScaLAPACK's testers have memory for.
  quick_if(${name}_${letter} openmpi_d)
  shim_test(${name}_medium_${letter} 2 cores COMMAND ${driver} valid 300 1 threads
            ROUTINES ${routines} LABELS ${label})
  shim_test(${name}_large_${letter} 2 cores COMMAND ${driver} valid 900 1 ROUTINES ${routines}
            LABELS thorough)
  if(flavour STREQUAL openmpi) # MPICH is very slow on more ranks than cores
    foreach(ranks 4 6)
      shim_test(${name}_driver_${letter} ${ranks} cores COMMAND ${driver} valid 70 4
                ROUTINES ${routines} ENVIRONMENT SLUICE_TILE=9 LABELS thorough)
    endforeach()
    shim_test(${name}_tiny_${letter} 6 cores COMMAND ${driver} valid 3 5 ROUTINES ${routines}
              ENVIRONMENT SLUICE_TILE=2 LABELS thorough)
  endif()
endfunction()

# Valid calls that the shim must leave alone.
function(add_forwarding_tests)
  list(TRANSFORM all_routines PREPEND - OUTPUT_VARIABLE none)
  set(run COMMAND ${driver} valid 60 1 ROUTINES ${none})
  shim_test(small 2 cores ${run} ENVIRONMENT SLUICE_MIN_SIZE=)
  shim_test(bad_setting 2 cores ${run} ENVIRONMENT SLUICE_TILE=none LABELS thorough)
  # The minimum leaves out a 3 x 3 product, which does fit.
  shim_test(short_of_memory 2 cores COMMAND ${driver} valid 200 1 ROUTINES ${none}
            ENVIRONMENT SLUICE_MIN_SIZE=20 SLUICE_HOST_MEMORY=64K)
  if(mpich IN_LIST SLUICE_MPI_FLAVOURS)
    shim_test(other_mpi 2 cores ROUTINES ${none} LABELS thorough
              COMMAND /usr/bin/env LD_PRELOAD=$<TARGET_FILE:sluice_shim_scalapack_mpich>
                      ${driver} valid 20 1)
  endif()
  # This also shows that the calls reach the GPU.
  if(SLUICE_HAVE_CUDA)
    shim_test(lost_gpu 2 double ${run} ENVIRONMENT CUDA_DOUBLE_CRASH_AFTER=3000 SLUICE_TILE=8
                                                   "ABORTS_WITH=call failed midway")
  endif()
endfunction()

function(add_guest_tests)
  if(SLUICE_SCALAPACK_${flavour})
    add_executable(scalapack_guest guest.c)
    target_link_libraries(scalapack_guest PRIVATE ${SLUICE_SCALAPACK_${flavour}} m)
    set_target_properties(scalapack_guest PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                     ${PROJECT_BINARY_DIR}/tests/bin)
    set(guest $<TARGET_FILE:scalapack_guest>)
    set(settings ENVIRONMENT SLUICE_THREADS=3 SLUICE_TILE=4)
    shim_test(guest 2 cores COMMAND ${guest} 2500 ROUTINES p?getrf ${settings})
    shim_test(cramped_guest 2 cores COMMAND ${guest} 700 ROUTINES -p?getrf ${settings})
  endif()
endfunction()

function(add_tester_tests ranks place)
  set(folder ${SLUICE_SCALAPACK_TESTERS}/${flavour}-tests)
  set(routines_llt p?potrf p?potrs)
  set(routines_lu p?getrf p?getrs)
  set(routines_qr p?geqrf)
  set(routines_pb3tst p?gemm p?syrk p?trsm)
  if(letter MATCHES "[cz]")
    list(APPEND routines_pb3tst p?herk)
  endif()
  foreach(kind llt lu qr pb3tst)
    set(program ${folder}/x${letter}${kind})
    if(kind STREQUAL pb3tst)
      set(program ${folder}/PBLAS/${letter}${kind})
    endif()
    quick_if(${flavour}_${ranks}_${letter}${kind}_${place} openmpi_2_dllt_cores openmpi_2_zlu_cores
             openmpi_2_cqr_cores openmpi_2_zpb3tst_cores openmpi_2_cllt_double openmpi_2_slu_double
             openmpi_2_dqr_double openmpi_2_dpb3tst_double)
    shim_test(${letter}${kind} ${ranks} ${place} COMMAND ${program} ROUTINES ${routines_${kind}}
              ENVIRONMENT SLUICE_TILE=${tile_for_${ranks}} LABELS ${label})
  endforeach()
endfunction()

set(tile_for_2 7)
set(tile_for_4 16)
set(tile_for_6 20)
set(ranks_for_openmpi 2 4 6)
set(ranks_for_mpich 2)
set(letters_for_openmpi s d c z)
set(letters_for_mpich d)
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  find_library(SLUICE_SCALAPACK_${flavour} NAMES scalapack-${flavour} libscalapack-${flavour}.so.2.2)
  foreach(letter IN LISTS letters_for_${flavour})
    add_driver(${flavour} ${SLUICE_SCALAPACK_${flavour}})
    add_driver_tests(${flavour})
    if(flavour STREQUAL openmpi AND letter STREQUAL d)
      add_forwarding_tests()
      add_guest_tests()
    endif()
    foreach(ranks IN LISTS ranks_for_${flavour})
      foreach(place IN LISTS places)
        add_tester_tests(${ranks} ${place})
      endforeach()
    endforeach()
  endforeach()
endforeach()

if(SLUICE_MKL AND openmpi IN_LIST SLUICE_MPI_FLAVOURS)
  set(flavour openmpi)
  foreach(letter IN LISTS letters_for_openmpi)
    add_driver(mkl -L${SLUICE_MKL} -Wl,-rpath,${SLUICE_MKL} -Wl,--no-as-needed -lmkl_scalapack_lp64
               -lmkl_gf_lp64 -lmkl_sequential -lmkl_core -lmkl_blacs_openmpi_lp64)
    add_driver_tests(mkl)
  endforeach()
endif()
