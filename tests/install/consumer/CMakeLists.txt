# A user's project. It builds SOURCE against the target sluice::${LIBRARY}.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C)

find_package(sluice 0.1 REQUIRED)
add_executable(program ${SOURCE})
target_include_directories(program PRIVATE ${MPI_INCLUDES})
target_link_libraries(program PRIVATE sluice::${LIBRARY} ${MPI_LIBRARIES} m)
