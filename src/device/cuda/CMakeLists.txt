if(NOT SLUICE_HAVE_CUDA)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/src/kernels/cuda/*.c)
target_sources(sluice_objects PRIVATE ${sources})
target_compile_definitions(sluice_objects PUBLIC SLUICE_HAVE_CUDA)
target_include_directories(sluice_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
sluice_embed_kernels(sluice_objects compute.c triangles.cu triangles.h)
