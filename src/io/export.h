/* Writing an array from first byte to last, in any format. It needs no flow. */
#ifndef SLUICE_IO_EXPORT_H
#define SLUICE_IO_EXPORT_H

#include "io/array.h"
#include "io/target.h"

/* Write `array`, whose elements are of a Sluice type, to the open `target`. */
sluice_status array_export(const struct array *array, const struct target *target);

#endif
