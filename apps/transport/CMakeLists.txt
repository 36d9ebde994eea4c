file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(transport STATIC ${sources})
target_include_directories(transport PUBLIC .)
target_link_libraries(transport PUBLIC sluice PkgConfig::JANSSON m)
# GCC vectorises plain loops only from this level on.
set_source_files_properties(cpu_sweep.c cpu_vectors.c PROPERTIES COMPILE_OPTIONS -O3)
sluice_embed_kernels(transport gpu.c transport_kernels.cu work.h)
