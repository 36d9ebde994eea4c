/*
 * BLACS and particle codes make a datatype for each message, and converting it would cost more than
 * the message. So once a program has freed many types, a new one on the host is left to MPI until
 * it has been used a few times.
 */
#ifndef SHIM_FRESH_H
#define SHIM_FRESH_H

#include "shim.h"

enum { FRESH_AFTER_FREED_TYPES = 64, FRESH_USES = 3 };

/* Beyond this count, one message repays the conversion. */
enum { FRESH_MOST_COUNT = 64 };

/* A type that was converted has been freed. Like the others here, it takes no lock. */
void fresh_note_freed(void);

/* Count a use, and say whether the type is still too new to convert. */
bool fresh_use(MPI_Datatype type, MPI_Count count);

/* For a persistent request, which chooses its route only once. */
void fresh_expect_reuse(MPI_Datatype type);

#endif
