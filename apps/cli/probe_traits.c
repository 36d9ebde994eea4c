#include "probe_traits.h"

#include "print.h"
#include "probe_profile.h"

#include <stdlib.h>
#include <string.h>

const char *const trait_names[TRAIT_COUNT] = {"CPU", "memory", "GPUs", "fabrics", "BLAS"};

char *names_in_words(json_t *names, size_t most)
{
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    const size_t count = json_array_size(names) + json_object_size(names);
    void *at = json_object_iter(names);
    for (size_t i = 0; i < count && i < most; i++, at = json_object_iter_next(names, at)) {
        const char *name =
            at ? json_object_iter_key(at) : json_string_value(json_array_get(names, i));
        fprintf(stream, "%s%s", i ? ", " : "", name ? name : "");
    }
    if (count > most)
        fprintf(stream, " and %zu more", count - most);
    fclose(stream);
    return text;
}

/* It takes `names`. */
static json_t *list_in_words(json_t *names)
{
    char *text = names_in_words(names, 8);
    json_t *words = json_string(text ? text : "");
    free(text);
    json_decref(names);
    return words;
}

static json_t *gpus_in_words(const json_t *gpus)
{
    json_t *runs = json_array();
    for (size_t first = 0, end = 0; first < json_array_size(gpus); first = end) {
        const char *name = text_in(json_array_get(gpus, first), "name");
        while (end < json_array_size(gpus) &&
               strcmp(text_in(json_array_get(gpus, end), "name"), name) == 0)
            end++;
        json_array_append_new(runs, json_sprintf("%zu x %s", end - first, name));
    }
    return list_in_words(runs);
}

json_t *trait_of(const json_t *host, enum trait trait)
{
    const json_t *blas = json_object_get(host, "blas");
    const char *kernel = text_in(blas, "kernel");
    const char *timed = text_in(blas, "timed");
    const int cores = index_in(host, "cores");
    switch (trait) {
    case TRAIT_CPU:
        return json_sprintf("%s, %d core%s", text_in(host, "cpu"), cores, plural(cores));
    case TRAIT_MEMORY:
        return json_string(bytes_words(number_in(host, "memory_bytes")).text);
    case TRAIT_GPUS:
        return gpus_in_words(json_object_get(host, "gpus"));
    case TRAIT_FABRICS:
        return list_in_words(json_incref(json_object_get(host, "fabrics")));
    default:
        return json_sprintf("%s%s%s%s%s", text_in(blas, "name"), *kernel ? ", kernel " : "", kernel,
                            *timed ? "; GEMM is timed in " : "", timed);
    }
}
