# The simulator is not public, so this one benchmark links the library's inside.
sluice_benchmark(traffic SOURCES main.c count.c LIBRARIES sluice_internal)
