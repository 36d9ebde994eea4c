/* A profile's hardware and libraries, in words. */
#ifndef SLUICE_CLI_PROBE_TRAITS_H
#define SLUICE_CLI_PROBE_TRAITS_H

#include <jansson.h>

enum trait { TRAIT_CPU, TRAIT_MEMORY, TRAIT_GPUS, TRAIT_FABRICS, TRAIT_BLAS, TRAIT_COUNT };
extern const char *const trait_names[TRAIT_COUNT];

/* A new string, which is empty if the host has no such thing. */
json_t *trait_of(const json_t *host, enum trait trait);

/* The first few strings of a list or keys of an object, and how many more there are. Free it. */
char *names_in_words(json_t *names, size_t most);

#endif
