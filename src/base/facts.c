#include "base/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void facts_add(struct facts *facts, const char *topic, const char *format, ...)
{
    struct fact *items = realloc(facts->items, (size_t)(facts->count + 1) * sizeof *items);
    if (!items)
        return;
    facts->items = items;

    va_list args;
    va_start(args, format);
    items[facts->count].topic = topic;
    if (vasprintf(&items[facts->count].text, format, args) >= 0)
        facts->count++;
    va_end(args);
}

void facts_free(struct facts *facts)
{
    for (int i = 0; i < facts->count; i++)
        free(facts->items[i].text);
    free(facts->items);
    *facts = (struct facts){0};
}
