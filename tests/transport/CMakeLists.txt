include(solver.cmake)
