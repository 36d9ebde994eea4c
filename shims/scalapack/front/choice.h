/* Which calls are worth taking. It depends only on what is the same on all ranks. */
#ifndef SCALAPACK_CHOICE_H
#define SCALAPACK_CHOICE_H

#include "front/request.h"

/* Whether the call is forwarded by its extents alone, with no message. */
bool is_small(struct extents extents);

enum worth { NOT_WORTH, WORTH_ON_GPUS, WORTH_ANYWHERE };

/* For a request that is neither small nor refused. */
enum worth worth_of(const struct request *request);

#endif
