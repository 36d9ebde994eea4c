# micro_kernels(TARGET UNIT BYTES_OF_A_VECTOR VECTORS COLS DEPTH BLOCK_KIB [FLAG...]) compiles the
# kernels of one vector unit, in both real types, into TARGET.
function(micro_kernels target unit bytes vectors cols depth block_kib)
  foreach(real_and_size float:4 double:8)
    string(REPLACE ":" ";" real_and_size ${real_and_size})
    list(GET real_and_size 0 real)
    list(GET real_and_size 1 size)
    math(EXPR lanes "${bytes} / ${size}")
    set(name sluice_micro_${unit}_${real})
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/kernels/cpu/micro/micro.c)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_compile_definitions(${name} PRIVATE NAME=micro_${unit}_${real} REAL=${real} LANES=${lanes}
                               VECTORS=${vectors} COLS=${cols} DEPTH=${depth} BLOCK_KIB=${block_kib})
    target_compile_options(${name} PRIVATE -O2 -ffp-contract=fast ${ARGN})
    target_sources(${target} INTERFACE $<TARGET_OBJECTS:${name}>)
  endforeach()
endfunction()

set(SLUICE_AVX512_SHAPE 64 3 8 384 480 CACHE INTERNAL "")
set(SLUICE_NEON_SHAPE 16 6 4 512 208 CACHE INTERNAL "")
# gcc's first scheduling pass loads ahead, and so pushes a part of the patch out of the registers.
set(SLUICE_NEON_GCC_FLAGS -fno-schedule-insns CACHE INTERNAL "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  micro_kernels(sluice_objects avx2 32 3 4 512 208 -mavx2 -mfma)
  micro_kernels(sluice_objects avx512 ${SLUICE_AVX512_SHAPE} -mavx512f -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  micro_kernels(sluice_objects neon ${SLUICE_NEON_SHAPE}
                $<$<C_COMPILER_ID:GNU>:${SLUICE_NEON_GCC_FLAGS}>)
endif()
