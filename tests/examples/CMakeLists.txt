# Each example checks its own result, and says so by its exit status.
sluice_add_test(example_solve_in_place COMMAND solve_in_place ENVIRONMENT SLUICE_GPUS=0)
sluice_add_test(example_factor_once COMMAND factor_once ENVIRONMENT SLUICE_GPUS=0)
sluice_add_test(example_demo COMMAND gaussian_process 800 ENVIRONMENT SLUICE_GPUS=0)

set(check ${CMAKE_CURRENT_SOURCE_DIR}/custom_kernel.sh $<TARGET_FILE:custom_kernel>)
sluice_add_test(example_custom_kernel COMMAND ${check} ENVIRONMENT SLUICE_GPUS=0)
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  sluice_add_test(example_custom_kernel_${flavour} COMMAND ${check} ${SLUICE_MPIRUN_${flavour}}
                  ENVIRONMENT SLUICE_GPUS=0)
endforeach()

set(check ${CMAKE_CURRENT_SOURCE_DIR}/stream.sh $<TARGET_FILE:stream>)
set(scratch SLUICE_SCRATCH=${CMAKE_CURRENT_BINARY_DIR})
sluice_add_test(example_stream COMMAND ${check} file ENVIRONMENT ${scratch} CUDA_VISIBLE_DEVICES=)
if(SLUICE_HAVE_CUDART)
  sluice_add_test(example_stream_on_double COMMAND ${check} GPU ENVIRONMENT ${SLUICE_DOUBLE_ENV})
endif()

set(check ${CMAKE_CURRENT_SOURCE_DIR}/stencil.sh $<TARGET_FILE:stencil>)
set(place cores)
set(environment SLUICE_GPUS=0)
sluice_add_test(example_stencil COMMAND ${check} ${place} ENVIRONMENT ${environment})
if(SLUICE_HAVE_CUDART)
  set(place GPU)
  set(environment ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_GPUS=3 CUDA_DOUBLE_MEMORY_MIB=32)
endif()
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  sluice_add_test(example_stencil_${flavour} COMMAND ${check} ${place} ${SLUICE_MPIRUN_${flavour}}
                  ENVIRONMENT ${environment})
endforeach()

if(TARGET halo_example)
  list(GET SLUICE_MPI_FLAVOURS 0 flavour)
  sluice_add_test(example_halo_on_double_${flavour} ENVIRONMENT ${SLUICE_DOUBLE_ENV}
                  COMMAND ${SLUICE_MPIRUN_${flavour}} 3 $<TARGET_FILE:halo_example>)
endif()
