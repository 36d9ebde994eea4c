/* The program's own BLACS. The front links neither it nor MPI. */
#ifndef SCALAPACK_BLACS_H
#define SCALAPACK_BLACS_H

#include <mpi.h>

struct blacs {
    void (*gridinfo)(int context, int *rows, int *cols, int *row, int *col);
    void (*get)(int context, int what, int *value);
    MPI_Comm (*to_system)(int handle);
    void (*largest)(int context, const char *scope, const char *topology, int rows, int cols,
                    int values[], int ld, int *where_row, int *where_col, int where_ld, int to_row,
                    int to_col);
};

/*
 * The BLACS that goes with a real ScaLAPACK routine. If a part of it is missing, or its MPI is not
 * the one that the shim was built for, it warns once and returns NULL.
 */
const struct blacs *blacs_beside(const void *routine);

/* Give all ranks of the grid the largest of each value. None may be negative. */
void blacs_combine(const struct blacs *blacs, int context, int values[], int count);

MPI_Comm blacs_communicator(const struct blacs *blacs, int context);

#endif
