# Each program runs the real command through a shell. Its arguments are the launcher, if any.
foreach(name solve methods trust multiply bits matrices refusals command memory budgets scratch
             layouts files growth)
  sluice_test_program(test_cli_${name} test_${name}.c run.c dense.c)
  target_link_libraries(test_cli_${name} PRIVATE PkgConfig::JANSSON)
  target_compile_definitions(test_cli_${name} PRIVATE BIN="$<TARGET_FILE_DIR:sluice_cli>")
  add_dependencies(test_cli_${name} sluice_cli)
endforeach()

add_library(cli_scratch_shim MODULE scratch_shim.c)
target_compile_definitions(test_cli_scratch PRIVATE SHIM="$<TARGET_FILE:cli_scratch_shim>")
add_dependencies(test_cli_scratch cli_scratch_shim)

sluice_unit_test(cli_verdict test_verdict.c ${PROJECT_SOURCE_DIR}/apps/cli/verdict.c)
target_include_directories(test_cli_verdict PRIVATE ${PROJECT_SOURCE_DIR}/apps/cli)

function(cli_test name where)
  cmake_parse_arguments(CLI "" "" "LAUNCHER;ENVIRONMENT" ${ARGN})
  if(NOT CLI_ENVIRONMENT)
    set(CLI_ENVIRONMENT SLUICE_GPUS=0)
  endif()
  sluice_add_test(cli_${name}_${where} COMMAND test_cli_${name} ${CLI_LAUNCHER}
                  ENVIRONMENT ${CLI_ENVIRONMENT})
endfunction()

target_compile_definitions(test_cli_files PRIVATE LOCALES="${PROJECT_BINARY_DIR}/tests/io")
add_dependencies(test_cli_files test_io_export) # which compiles a locale
cli_test(files alone)
sluice_add_test(cli_growth COMMAND test_cli_growth LABELS thorough TIMEOUT 600
                ENVIRONMENT SLUICE_GPUS=0)

set(everywhere solve bits refusals command budgets)
if(NOT SLUICE_SANITIZE) # a sanitizer takes memory, and must be loaded before any shim
  cli_test(memory alone)
  list(APPEND everywhere scratch)
endif()
foreach(name IN LISTS everywhere)
  cli_test(${name} alone)
  foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
    cli_test(${name} ${flavour} LAUNCHER ${SLUICE_MPIRUN_${flavour}})
  endforeach()
endforeach()

# These start many runs, and nothing in them depends on the kind of MPI.
foreach(name methods trust multiply matrices)
  cli_test(${name} alone)
  if(SLUICE_MPI_FLAVOURS)
    list(GET SLUICE_MPI_FLAVOURS -1 flavour)
    cli_test(${name} ${flavour} LAUNCHER ${SLUICE_MPIRUN_${flavour}})
  endif()
endforeach()

# Without a launcher, `bench halo` starts an MPI by itself, which is kept off the network here.
set(no_network OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self
               UCX_TLS=self,posix)
list(LENGTH SLUICE_MPI_FLAVOURS mpi_count)
target_compile_definitions(test_cli_layouts PRIVATE MPI_COUNT=${mpi_count})
cli_test(layouts alone ENVIRONMENT SLUICE_GPUS=0 ${no_network})
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  add_dependencies(test_cli_layouts sluice_bench_halo_${flavour})
  cli_test(layouts ${flavour} LAUNCHER ${SLUICE_MPIRUN_${flavour}})
endforeach()
if(SLUICE_HAVE_CUDA AND SLUICE_MPI_FLAVOURS)
  list(GET SLUICE_MPI_FLAVOURS -1 flavour)
  cli_test(layouts double_${flavour} LAUNCHER ${SLUICE_MPIRUN_${flavour}}
           ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=2)
endif()

if(SLUICE_HAVE_CUDA)
  foreach(name solve methods trust multiply matrices refusals budgets)
    cli_test(${name} double ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=1)
  endforeach()
  cli_test(solve three_doubles ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=3)
  if(SLUICE_MPI_FLAVOURS)
    list(GET SLUICE_MPI_FLAVOURS -1 flavour)
    foreach(name solve multiply budgets)
      cli_test(${name} double_${flavour} LAUNCHER ${SLUICE_MPIRUN_${flavour}}
               ENVIRONMENT ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=4)
    endforeach()
  endif()
endif()
