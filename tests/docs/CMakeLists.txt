# The manual's code runs on the tree that tests/install makes, which a sanitized build lacks.
if(SLUICE_SANITIZE)
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(python ${PROJECT_SOURCE_DIR}/scripts/python.sh ${PROJECT_BINARY_DIR})
sluice_add_test(docs_references COMMAND ${python} test -B ${here}/references.py)

set(prefix ${PROJECT_BINARY_DIR}/tests/install/prefix)
set(environment BUILD=${PROJECT_BINARY_DIR} PREFIX=${prefix} LIB=${prefix}/${CMAKE_INSTALL_LIBDIR}
                CC=${CMAKE_C_COMPILER} APP=${PROJECT_BINARY_DIR}/tests/bin/lapack_user
                SLUICE_GPUS=0 OPENBLAS_NUM_THREADS=1)
set(parts "")
if(default_mpi)
  get_target_property(includes mpi_${default_mpi} INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(libraries mpi_${default_mpi} INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM includes PREPEND -I)
  list(GET libraries -1 library)
  get_filename_component(folder ${library} DIRECTORY)
  string(JOIN " " includes ${includes})
  string(JOIN " " libraries ${libraries} -Wl,-rpath,${folder})
  string(JOIN " " launcher ${SLUICE_MPIRUN_${default_mpi}})
  list(APPEND environment "MPI_INCLUDES=${includes}" "MPI_LIBRARIES=${libraries}"
                          "LAUNCHER=${launcher}" MPI4PY_LIBMPI=${library})
  string(APPEND parts " MPI")
endif()
if(SLUICE_HAVE_CUDART)
  list(APPEND environment NVCC=${CUDAToolkit_NVCC_EXECUTABLE} ${SLUICE_DOUBLE_ENV})
  string(APPEND parts " CUDA")
endif()
list(APPEND environment "PARTS=${parts}")

sluice_add_test(docs_code COMMAND ${python} test -B ${here}/run_code.py quick
                ENVIRONMENT ${environment})
sluice_add_test(docs_code_thorough COMMAND ${python} newest -B ${here}/run_code.py thorough
                ENVIRONMENT ${environment} LABELS thorough TIMEOUT 900)
set_tests_properties(docs_code docs_code_thorough PROPERTIES FIXTURES_REQUIRED installed)
