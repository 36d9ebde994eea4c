# `sluice run`, and unmodified programs under it.
if(SLUICE_SANITIZE) # a sanitized shim fits no ordinary program
  return()
endif()

set(sluice $<TARGET_FILE:sluice_cli>)

# Debian's interpreters, which use the system's BLAS. The script skips what is missing.
function(in_all_precisions variable)
  foreach(letter s d c z)
    list(TRANSFORM ARGN PREPEND ${letter} OUTPUT_VARIABLE names)
    list(APPEND all ${names})
  endforeach()
  list(JOIN all " " all)
  set(${variable} ${all} PARENT_SCOPE)
endfunction()

set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/interpreters)
in_all_precisions(routines gemm trsm potrf potrs potri posv getrf getrs getri geqrf gels)
sluice_add_test(run_scipy ENVIRONMENT SLUICE_GPUS=0 COMMAND ${scripts}/same_answers.sh ${sluice}
                "${routines} ssyrk dsyrk dgesv zgesv" /usr/bin/python3 -I ${scripts}/answers.py)
in_all_precisions(routines gemm potrf potrs potri getrf getrs getri geqrf)
sluice_add_test(run_octave LABELS thorough ENVIRONMENT SLUICE_GPUS=0 COMMAND
                ${scripts}/same_answers.sh ${sluice} "${routines} ssyrk dsyrk cherk zherk"
                octave --norc --no-history --quiet ${scripts}/answers.m)

if(NOT SLUICE_MPI_FLAVOURS)
  return()
endif()

set(specimens ${CMAKE_CURRENT_BINARY_DIR}/specimens)

# The specimens of test_run*.c. Stand-ins play the libraries: `sluice run` only reads their symbols.
function(specimen_library target file source)
  add_library(${target} SHARED ${source})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${file} SUFFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${specimens} BUILD_RPATH_USE_ORIGIN ON)
  target_link_libraries(${target} PRIVATE -Wl,--no-as-needed ${ARGN})
  add_dependencies(run_specimens ${target})
endfunction()

function(specimen name)
  add_executable(run_${name} $<TARGET_OBJECTS:run_witness>)
  set_target_properties(run_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${specimens} BUILD_RPATH_USE_ORIGIN ON)
  target_link_libraries(run_${name} PRIVATE -Wl,--no-as-needed ${ARGN})
  add_dependencies(run_specimens run_${name})
endfunction()

add_custom_target(run_specimens)
foreach(name run run_lapack)
  sluice_test_program(test_${name} test_${name}.c ../cli/run.c)
  target_link_libraries(test_${name} PRIVATE PkgConfig::JANSSON)
  target_compile_definitions(test_${name} PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>"
      LIB="$<TARGET_FILE_DIR:sluice>" SPECIMENS="${specimens}" FLAVOUR="${default_mpi}")
  add_dependencies(test_${name} run_specimens sluice_cli sluice_shim_lapack
                   sluice_shim_mpi_${default_mpi} sluice_shim_scalapack_${default_mpi})
endforeach()
sluice_add_test(run_command COMMAND test_run ENVIRONMENT SLUICE_GPUS=0)
sluice_add_test(run_lapack COMMAND test_run_lapack ENVIRONMENT SLUICE_GPUS=0)

add_library(run_witness OBJECT witness.c)
add_library(run_inner_mpi OBJECT false_mpi.c)
specimen_library(run_meddler libmeddler.so meddler.c)
specimen_library(run_future_mpi libmpi_abi.so.1 false_mpi.c)
specimen_library(run_solver libsolver.so solver.c mpi_${default_mpi})
specimen(plain)
specimen(direct mpi_${default_mpi})
specimen(indirect run_solver)
specimen(future run_future_mpi)
specimen(static run_inner_mpi)
specimen(stripped run_inner_mpi -s)

# The object run_inner_ROUTINE, and a library with it for each further argument.
function(false_routine routine message)
  set(inner run_inner_${routine})
  add_library(${inner} OBJECT false_blas.c)
  target_compile_definitions(${inner} PRIVATE ROUTINE=${routine}_ MESSAGE="${message}")
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "^lib|\\.so.*" "" name ${file})
    specimen_library(run_${name} ${file} $<TARGET_OBJECTS:${inner}>)
  endforeach()
endfunction()

false_routine(dgemm "DGEMM " libfalse_blas.so libblas64.so.3)
false_routine(dgetrf DGETRF)
false_routine(lsame " ** On entry to ")
false_routine(scipy_dgemm_64 "DGEMM " libscipy_openblas64_.so)
false_routine(pdgemm PDGEMM libfalse_scalapack.so libmkl_scalapack_ilp64.so.2)
false_routine(nothing "" libpython3.99.so libmkl_blacs_openmpi_lp64.so.2
              libmkl_blacs_intelmpi_lp64.so.2)
specimen_library(run_blas_user libblas_user.so $<TARGET_OBJECTS:run_inner_nothing> run_false_blas)
set(blacs run_mkl_blacs_openmpi_lp64 run_mkl_blacs_intelmpi_lp64)
if(default_mpi STREQUAL mpich)
  list(REVERSE blacs)
endif()
list(GET blacs 0 own_blacs)
list(GET blacs 1 other_blacs)
specimen(blas run_false_blas)
specimen(blas_indirect run_blas_user)
specimen(blas_static run_inner_dgemm)
specimen(blas_stripped run_inner_dgemm -s)
specimen(blas_static_other run_inner_lsame)
specimen(blas_stripped_other run_inner_lsame -s)
specimen(blas_wide run_blas64)
specimen(blas_renamed run_scipy_openblas64_)
specimen(lapack_static run_inner_dgetrf run_false_blas)
specimen(scalapack run_false_scalapack run_false_blas mpi_${default_mpi})
specimen(scalapack_static run_inner_pdgemm run_false_blas mpi_${default_mpi})
specimen(scalapack_wide run_mkl_scalapack_ilp64 run_false_blas mpi_${default_mpi})
specimen(mkl run_false_scalapack ${own_blacs} run_false_blas)
specimen(mkl_mismatched run_false_scalapack ${other_blacs} run_false_blas mpi_${default_mpi})
specimen(interpreter run_python3.99)
set_target_properties(run_interpreter PROPERTIES OUTPUT_NAME python3.99)

# Fortran goes through each MPI's own wrapper, if that can compile the newest binding.
function(find_fortran flavour)
  get_filename_component(bin ${SLUICE_LAUNCHER_${flavour}} DIRECTORY)
  find_program(SLUICE_MPIFORT_${flavour} NAMES mpifort.${flavour} mpifort PATHS ${bin}
               NO_DEFAULT_PATH)
  set(trial ${CMAKE_CURRENT_BINARY_DIR}/trial)
  file(WRITE ${trial}.f90 "use mpi_f08\ncall MPI_Init()\nend\n")
  execute_process(COMMAND ${SLUICE_MPIFORT_${flavour}} ${trial}.f90 -o ${trial}
                  RESULT_VARIABLE result OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${result}" 0 works)
  set(has_fortran ${works} PARENT_SCOPE)
endfunction()

# fortran_test(NAME FLAVOUR SOURCE [FLAGS ...] [ENVIRONMENT ...])
function(fortran_test name flavour source)
  cmake_parse_arguments(FORTRAN "" "" "FLAGS;ENVIRONMENT" ${ARGN})
  set(name run_fortran_${name}_${flavour})
  if(NOT has_fortran)
    sluice_add_test(${name} COMMAND sh -c "echo 'No mpifort for ${flavour} works.' && exit 77")
    return()
  endif()
  set(program ${PROJECT_BINARY_DIR}/tests/bin/${name})
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/fortran/${source})
  add_custom_command(OUTPUT ${program} DEPENDS ${source} VERBATIM
                     COMMAND ${SLUICE_MPIFORT_${flavour}} ${source} ${FORTRAN_FLAGS} -o ${program})
  add_custom_target(${name} ALL DEPENDS ${program})
  sluice_add_test(${name} ENVIRONMENT ${FORTRAN_ENVIRONMENT} COMMAND
                  ${CMAKE_CURRENT_SOURCE_DIR}/fortran.sh ${sluice} ${program}
                  ${SLUICE_MPIRUN_${flavour}})
endfunction()

foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  find_fortran(${flavour})
  foreach(binding HEADER MODULE F08)
    string(TOLOWER ${binding} name)
    fortran_test(${name} ${flavour} exchange.F90 FLAGS -D${binding}
                 ENVIRONMENT SLUICE_MPI_PACK=always)
  endforeach()
  if(SLUICE_HAVE_CUDA)
    fortran_test(device ${flavour} device.f90 FLAGS $<TARGET_FILE:double_cuda1>
                 ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=1)
    if(has_fortran)
      add_dependencies(run_fortran_device_${flavour} double_cuda1)
    endif()
  endif()
endforeach()

# Debian's programs, on Debian's MPIs. The script skips what is missing.
function(verdicts_test flavour name program)
  sluice_add_test(run_${name}_${flavour} ENVIRONMENT OPENBLAS_NUM_THREADS=1 COMMAND
                  ${CMAKE_CURRENT_SOURCE_DIR}/verdicts.sh ${sluice} ${program}
                  ${SLUICE_MPIRUN_${flavour}})
endfunction()

find_program(SLUICE_HPCC hpcc)
verdicts_test(openmpi hpcc ${SLUICE_HPCC})

find_path(SLUICE_SCALAPACK_TESTERS openmpi-tests PATHS ENV CMAKE_PREFIX_PATH /usr
          PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack NO_DEFAULT_PATH)
set(testers_openmpi xCbtest xdlu xzllt xdqr PBLAS/dpb3tst)
set(testers_mpich xCbtest xdlu)
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  foreach(tester IN LISTS testers_${flavour})
    get_filename_component(name ${tester} NAME)
    verdicts_test(${flavour} ${name} ${SLUICE_SCALAPACK_TESTERS}/${flavour}-tests/${tester})
  endforeach()
endforeach()
