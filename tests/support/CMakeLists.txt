# Checks that several suites share. They use only the public API, from whichever library is linked.
add_library(test_support OBJECT cholesky_check.c dense.c laid_out_check.c random_face.c
                                random_graph.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src
                                               ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC LAPACK::LAPACK m)
