/* Facts as one string, for assertions. */
#ifndef SLUICE_TESTS_DEVICE_FACTS_TEXT_H
#define SLUICE_TESTS_DEVICE_FACTS_TEXT_H

#include "base/facts.h"

#include <stdio.h>

/* A line "topic: text" for each; valid until the next call. */
static inline const char *facts_text(const struct facts *facts)
{
    static char text[8192];
    size_t used = 0;
    text[0] = '\0';
    for (int i = 0; i < facts->count && used < sizeof text; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s: %s\n", facts->items[i].topic,
                                 facts->items[i].text);
    return text;
}

#endif
