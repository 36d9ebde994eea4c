/* A kernel with two flops for each element that it moves: a hot plate cools towards the air. */
#ifndef COOL_H
#define COOL_H

#include <sluice/sluice.h>

#define AIR 20.0
#define COOLED(temperature) (((temperature) + AIR) / 2)

SLUICE_BEGIN_DECLS

extern const sluice_kernel cool;

/* Submit one time step for a whole matrix of doubles. */
void cool_step(sluice_flow *flow, sluice_data *plate);

/* In cool_gpu.cu. */
sluice_body cool_cuda;
sluice_status cool_launch(const sluice_tile *tile, void *stream);

SLUICE_END_DECLS
#endif
