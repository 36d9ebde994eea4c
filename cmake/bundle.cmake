# The target `bundle`. Programs join it by their names: test_gpu_* and bench_gpu_*.
# Its MPI is MPICH, so it leaves out those that end in _openmpi.

# Appends those of `folder` and the folders below it to `gpu_programs`.
function(sluice_find_gpu_programs folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^(test|bench)_gpu_")
  list(APPEND gpu_programs ${targets})
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    sluice_find_gpu_programs(${child})
  endforeach()
  set(gpu_programs ${gpu_programs} PARENT_SCOPE)
endfunction()

sluice_find_gpu_programs(${PROJECT_SOURCE_DIR})
if(SLUICE_HAVE_CUDA AND TARGET sluice_mpi_mpich)
  list(FILTER gpu_programs EXCLUDE REGEX "_openmpi$")
  set(contents sluice_cli sluice sluice_mpi_mpich sluice_shim_mpi_mpich sluice_bench_halo_mpich
               sluice_shim_lapack sluice_shim_lapack_engine ${gpu_programs})
  list(TRANSFORM contents REPLACE ".+" "$<TARGET_FILE:\\0>")
  add_custom_target(bundle VERBATIM USES_TERMINAL COMMAND
                    ${PROJECT_SOURCE_DIR}/scripts/bundle.sh ${PROJECT_BINARY_DIR}
                    ${SLUICE_LAUNCHER_mpich} ${contents})
else()
  add_custom_target(bundle VERBATIM COMMAND ${CMAKE_COMMAND} -E echo
                    "The bundle needs the CUDA toolkit and MPICH, and this build lacks one."
                    COMMAND ${CMAKE_COMMAND} -E false)
endif()
