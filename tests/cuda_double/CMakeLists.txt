if(NOT SLUICE_HAVE_CUDA)
  return()
endif()

add_custom_target(cuda_double ALL)

# double_library(NAME SOVERSION SOURCE...): libNAME.so.SOVERSION, as the target double_NAMESOVERSION.
function(double_library name soversion)
  set(target double_${name}${soversion})
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE .. ${PROJECT_SOURCE_DIR}/src
                                               ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  if(name STREQUAL cudart) # programs are linked with the real one, whose symbols have a version
    set(exports ${CMAKE_CURRENT_BINARY_DIR}/cudart.map)
    file(WRITE ${exports} "libcudart.so.${soversion} { global: cuda*; __cuda*; local: *; };")
  endif()
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic -Wl,--version-script=${exports})
  set_target_properties(${target} PROPERTIES PREFIX lib OUTPUT_NAME ${name} SUFFIX .so.${soversion}
                        C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${SLUICE_DOUBLE_DIR})
  if(name STREQUAL cuda)
    target_link_libraries(${target} PRIVATE Threads::Threads m)
  else()
    target_link_libraries(${target} PRIVATE double_cuda1 LAPACK::LAPACK m)
  endif()
  add_dependencies(cuda_double ${target})
endfunction()

double_library(cuda 1 contexts.c copies.c handles.c launch.c library_kernels.c lookup.c machine.c
               memory.c model.c paced.c pack_kernel.c races.c streams.c test_kernels.c
               transport_kernels.c)
double_library(cudart ${CUDAToolkit_VERSION_MAJOR} runtime.c runtime_calls.c)
# The pairs of CUDA 13 and of CUDA 12.
double_library(cublas 13 cublas.c)
double_library(cusolver 12 cusolver.c)
double_library(cublas 12 cublas.c)
double_library(cusolver 11 cusolver.c)
target_compile_definitions(double_cublas13 PRIVATE RELEASE=13)
target_compile_definitions(double_cublas12 PRIVATE RELEASE=12)

# The benchmarks use the double too.
if(NOT SLUICE_TESTS)
  return()
endif()

add_dependencies(runtime_tests cuda_double)
foreach(program pace strictness)
  sluice_test_program(test_double_${program} test_${program}.c)
  target_link_libraries(test_double_${program} PRIVATE double_cuda1 double_cublas13 double_cusolver12)
  sluice_add_test(double_${program} COMMAND test_double_${program} LABELS runtime
                  ENVIRONMENT ${SLUICE_DOUBLE_ENV})
endforeach()
