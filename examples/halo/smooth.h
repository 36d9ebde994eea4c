/* One step of smoothing on a rank's patch: SIDE x SIDE cells in a frame of its neighbours'. */
#ifndef SMOOTH_H
#define SMOOTH_H

#include <sluice/status.h>
#include <stdbool.h>

enum { SIDE = 64, FRAMED = SIDE + 2 };

struct smoothing {
    const double *from;
    double *to;
    bool at_rim; /* only the cells that need the frame, or only the others */
};

SLUICE_BEGIN_DECLS

/* Queue it on a cudaStream_t. */
void smooth_launch(struct smoothing step, void *stream);

SLUICE_END_DECLS
#endif
