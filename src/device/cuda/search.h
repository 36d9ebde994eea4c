/* Where NVIDIA's libraries lie, when its installer, pip or conda put them there. */
#ifndef SLUICE_DEVICE_CUDA_SEARCH_H
#define SLUICE_DEVICE_CUDA_SEARCH_H

/* Load cuBLAS, of the newest CUDA release in the range that the first place with one has. */
void *search_cublas(int oldest, int newest, int *release);

/* Load the cuSOLVER that goes with that cuBLAS. After NULL, dlerror() has the loader's reason. */
void *search_cusolver(void *cublas, int release);

/* The file of a loaded library. */
const char *library_path(void *library);

#endif
