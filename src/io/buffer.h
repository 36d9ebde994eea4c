/* The sizes of the readers' buffers. A fuzzer's inputs are short, and must still overflow them. */
#ifndef SLUICE_IO_BUFFER_H
#define SLUICE_IO_BUFFER_H

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define BUFFER_SIZE(usual, when_fuzzed) (when_fuzzed)
#else
#define BUFFER_SIZE(usual, when_fuzzed) (usual)
#endif

#endif
