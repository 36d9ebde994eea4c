/* Which of Sluice's own matrix kernels this kind of CPU runs, if any. */
#ifndef SLUICE_MACHINE_VECTOR_UNIT_H
#define SLUICE_MACHINE_VECTOR_UNIT_H

#include "base/facts.h"

#include <stdbool.h>

enum vector_unit { BY_BLAS, BY_AVX2, BY_AVX512, BY_NEON, VECTOR_UNITS };

/* From SLUICE_KERNELS, or else from a table. The first answer holds for the life of the process. */
enum vector_unit vector_unit_chosen(void);
enum vector_unit vector_unit_for_complex(void);
bool vector_unit_exists(enum vector_unit unit);

/* Say what was chosen; SLUICE_EINVAL if the variable names nothing that this CPU can run. */
sluice_status vector_unit_describe(struct facts *facts);

#endif
