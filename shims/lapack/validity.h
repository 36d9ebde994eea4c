/* LAPACK's rules for arguments. Where its releases differ, these are the strictest. */
#ifndef SLUICE_SHIM_VALIDITY_H
#define SLUICE_SHIM_VALIDITY_H

#include "call.h"

static inline bool call_is_query(const struct call *call)
{
    return call->lwork && *call->lwork == -1;
}

/* The least `lwork` of a routine that has one. */
int64_t call_least_work(const struct call *call);

bool call_is_valid(const struct call *call);

#endif
