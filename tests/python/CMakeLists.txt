# The package in python/, on this build's libraries. scripts/python.sh finds or sets up a Python.
if(SLUICE_SANITIZE) # Python cannot load such libraries
  return()
endif()

add_library(python_fill_kernel MODULE fill_kernel.c)
target_link_libraries(python_fill_kernel PRIVATE sluice m)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(python ${PROJECT_SOURCE_DIR}/scripts/python.sh ${PROJECT_BINARY_DIR})
set(pytest -m pytest --quiet)
set(common SLUICE_SCRATCH=${CMAKE_CURRENT_BINARY_DIR} OPENBLAS_NUM_THREADS=1)
# The bounds on memory allow for the buffers of two threads.
set(on_cores ${common} SLUICE_GPUS=0 SLUICE_THREADS=2
             SLUICE_TEST_FILL=$<TARGET_FILE:python_fill_kernel>)

sluice_add_test(python COMMAND ${python} test ${pytest} -m "not thorough" ${here}
                ENVIRONMENT ${on_cores} TIMEOUT 400)
sluice_add_test(python_newest COMMAND ${python} newest ${pytest} ${here}
                ENVIRONMENT ${on_cores} LABELS thorough TIMEOUT 900)

if(SLUICE_HAVE_CUDA)
  set(on_double ${common} ${SLUICE_DOUBLE_ENV} CUDA_DOUBLE_MEMORY_MIB=32)
  sluice_add_test(python_on_double TIMEOUT 400 ENVIRONMENT ${on_double} CUDA_DOUBLE_GPUS=1
                  COMMAND ${python} test ${pytest} ${here}/on_gpu.py ${here}/test_solve.py
                          -k "on_gpu or complex128")
  set(numerical arguments cholesky lstsq lu matmul solve)
  list(TRANSFORM numerical REPLACE ".+" "${here}/test_\\0.py")
  sluice_add_test(python_on_three_doubles COMMAND ${python} test ${pytest} ${numerical}
                  ENVIRONMENT ${on_double} CUDA_DOUBLE_GPUS=3 LABELS thorough TIMEOUT 900)
endif()

# An installed mpi4py has one MPI, most likely the first. That of PyPI loads the one that it is told.
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  get_target_property(libraries mpi_${flavour} INTERFACE_LINK_LIBRARIES)
  list(GET libraries -1 library)
  set(environment ${common} SLUICE_GPUS=0 MPI4PY_LIBMPI=${library})
  if(flavour STREQUAL mpich) # under the name of its ABI, which Debian does not give it
    set(links ${CMAKE_CURRENT_BINARY_DIR}/mpich)
    file(MAKE_DIRECTORY ${links})
    file(CREATE_LINK ${library} ${links}/libmpi.so.12 SYMBOLIC)
    list(APPEND environment LD_LIBRARY_PATH=${links}:$ENV{LD_LIBRARY_PATH})
  endif()
  set(launch ${here}/launch_ranks.py ${flavour} ${SLUICE_MPIRUN_${flavour}})
  list(FIND SLUICE_MPI_FLAVOURS ${flavour} index)
  if(index EQUAL 0)
    sluice_add_test(python_${flavour} COMMAND ${python} mpi ${launch} 2
                    ENVIRONMENT ${environment} LABELS mpi TIMEOUT 400)
  endif()
  sluice_add_test(python_newest_${flavour} COMMAND ${python} newest ${launch} 3
                  ENVIRONMENT ${environment} LABELS mpi thorough TIMEOUT 900)
endforeach()
