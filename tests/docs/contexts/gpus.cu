/* thorough: nvcc -c -I. $(pkg-config --cflags sluice) THIS */
#include <sluice/sluice.h>

#include "gpus/your-kernels.definitions"

sluice_body *body = scale_cuda;
