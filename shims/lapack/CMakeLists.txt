# The front links nothing but libc, so preloading it brings no BLAS and starts nothing. It loads the
# engine, from its own folder, at the first large call.
file(GLOB front_sources CONFIGURE_DEPENDS *.c)
add_library(sluice_shim_lapack SHARED ${front_sources})
target_include_directories(sluice_shim_lapack PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sluice_shim_lapack PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# Where the front looks for a real routine if the program has loaded none.
set(fallbacks ${LAPACK_LIBRARIES})
list(FILTER fallbacks INCLUDE REGEX "^/.*(blas|lapack|mkl_rt|blis)[^/]*[.]so")
list(REMOVE_DUPLICATES fallbacks)
list(TRANSFORM fallbacks REPLACE ".+" "\"\\0\",")
list(JOIN fallbacks "" fallbacks)
set_source_files_properties(real.c PROPERTIES COMPILE_DEFINITIONS
                            "BUILD_LAPACK_LIBRARIES=${fallbacks}")

file(GLOB engine_sources CONFIGURE_DEPENDS engine/*.c)
add_library(sluice_shim_lapack_engine SHARED ${engine_sources} flops.c)
target_include_directories(sluice_shim_lapack_engine PRIVATE .)
target_link_libraries(sluice_shim_lapack_engine PRIVATE sluice LAPACK::LAPACK Threads::Threads m
                                                        ${CMAKE_DL_LIBS})
add_dependencies(sluice_shim_lapack sluice_shim_lapack_engine)
