# Benchmarks for a real GPU. Their names, bench_gpu_*, put them in the bundle.
if(NOT SLUICE_HAVE_CUDA)
  return()
endif()

add_library(bench_nvidia STATIC cusolver.c nvidia.c resident.c xpotrf.c)
target_include_directories(bench_nvidia SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(bench_nvidia PUBLIC bench_ours)

sluice_benchmark(gpu_cholesky SOURCES cholesky.c LIBRARIES bench_nvidia)
sluice_benchmark(gpu_beyond SOURCES beyond.c LIBRARIES bench_nvidia)
sluice_routine_benchmark(gpu_lu lu SOURCES factor.c LIBRARIES bench_nvidia)
sluice_routine_benchmark(gpu_qr qr SOURCES factor.c LIBRARIES bench_nvidia)
sluice_benchmark(gpu_gemm SOURCES gemm.c LIBRARIES bench_nvidia)

add_library(bench_probing STATIC probing.c)
target_link_libraries(bench_probing PUBLIC bench_nvidia PkgConfig::JANSSON)
sluice_benchmark(gpu_probe SOURCES probe.c LIBRARIES bench_probing)

if(SLUICE_HAVE_CUDART)
  add_library(bench_streaming STATIC streaming.c)
  target_link_libraries(bench_streaming PUBLIC bench_nvidia cool)
  sluice_benchmark(gpu_stream SOURCES stream.c LIBRARIES bench_streaming cool CUDA::cudart)
endif()

add_library(bench_hand STATIC hand.c)
target_link_libraries(bench_hand PUBLIC bench_nvidia bench_trials)
sluice_embed_kernels(bench_hand hand.c hand_kernels.cu hand_kernels.h)
sluice_benchmark(gpu_fusion SOURCES fusion.c LIBRARIES bench_hand)
sluice_benchmark(gpu_pack SOURCES pack.c LIBRARIES bench_hand)
foreach(flavour IN LISTS SLUICE_MPI_FLAVOURS)
  sluice_benchmark(gpu_halo_${flavour} SOURCES halo.c LIBRARIES bench_hand workloads_${flavour})
endforeach()
