/* How an MPI datatype was built, in one form for all versions of its constructor. */
#ifndef SLUICE_NET_MPI_DATATYPE_CONTENTS_H
#define SLUICE_NET_MPI_DATATYPE_CONTENTS_H

#include <sluice/mpi.h>

struct contents {
    int combiner; /* never one of the old MPI_COMBINER_*_INTEGER */
    /* All but the types, in the constructor's order. The holder may change them. */
    int64_t *arguments;
    MPI_Datatype *types;
    int64_t type_count;
    bool owns_types;
    struct contents *next; /* for the holder */
};

/* While the contents are kept, two equal handles in any of them are the same type. */
sluice_status contents_read(MPI_Datatype type, struct contents **out);

void contents_free(struct contents *contents);

#endif
