/* A lack of room must show before any loading: a small sparse file can describe a huge matrix. */
#ifndef SLUICE_CLI_ROOM_H
#define SLUICE_CLI_ROOM_H

#include "session.h"

#include <sluice/matrix.h>

/* Reserve room for matrices of one type, and say if they spill. Collective, and it waits. */
sluice_status reserve_room(struct session *session, sluice_data *const matrices[], int count);

#endif
