/* The version of the headers and of the library. */
#ifndef SLUICE_VERSION_H
#define SLUICE_VERSION_H

#include <sluice/status.h>

SLUICE_BEGIN_DECLS

#define SLUICE_VERSION_MAJOR 0
#define SLUICE_VERSION_MINOR 1
#define SLUICE_VERSION_PATCH 0

/** The version of the library that is loaded, such as "0.1.0". */
SLUICE_API const char *sluice_version(void);

SLUICE_END_DECLS
#endif
