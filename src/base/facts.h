/* What a flow found out about its machine: the library's log, which the program may print. */
#ifndef SLUICE_BASE_FACTS_H
#define SLUICE_BASE_FACTS_H

#include <sluice/status.h>

#define FACT_WARNING "warning"

struct fact {
    const char *topic; /* a string constant */
    char *text;
};

/* All zeros is an empty list. */
struct facts {
    struct fact *items;
    int count;
};

/* A fact for which there is no memory is left out. */
void facts_add(struct facts *facts, const char *topic, const char *format, ...) SLUICE_PRINTF(3, 4);
void facts_free(struct facts *facts);

#endif
