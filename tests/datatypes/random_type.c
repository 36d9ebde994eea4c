#include "random_type.h"

#include "../../src/base/number.h"
#include "../../src/base/random.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 4, MOST_BLOCKS = 70, MOST_LENGTH = 3, MOST_DIMENSIONS = 3 };
/* A part that is larger than this is nested no further, and only a tiny one is repeated often. */
enum { NESTED_SIZE = 512, NESTED_EXTENT = 2048, TINY_SIZE = 32 };

/*
 * The maps prove both MPIs wrong on a few types. Open MPI 4.1 takes a stride of -1 byte for "the
 * extent", and ignores what an empty field adds to the extent of a struct without gaps. MPICH 4.0
 * misplaces blocks of elements whose extent is negative, and divides by zero when it packs a struct
 * that holds a vector or an indexed_block of length 0.
 */
#ifdef OPEN_MPI
static const bool is_open_mpi = true;
#else
static const bool is_open_mpi = false;
#endif

struct maker {
    uint64_t state;
    char *text;
    bool may_mislead_mpi;
};

struct part {
    MPI_Datatype handle;
    bool is_named;
    int64_t size, extent;
    int64_t *map;
};

static int between(struct maker *maker, int least, int most)
{
    return least + random_below(&maker->state, most - least + 1);
}

static bool one_in(struct maker *maker, int chances)
{
    return random_below(&maker->state, chances) == 0;
}

__attribute__((format(printf, 2, 3))) static void say(struct maker *maker, const char *format, ...)
{
    const size_t used = strlen(maker->text);
    va_list args;
    va_start(args, format);
    vsnprintf(maker->text + used, RANDOM_TYPE_TEXT - used, format, args);
    va_end(args);
}

static void *resize(void *memory, int64_t bytes)
{
    void *resized = realloc(memory, (size_t)bytes + 1);
    if (!resized)
        abort();
    return resized;
}

static void append_block(struct part *to, const struct part *element, int64_t offset, int length)
{
    to->map = resize(to->map, (to->size + length * element->size) * (int64_t)sizeof(int64_t));
    for (int i = 0; i < length; i++)
        for (int64_t byte = 0; byte < element->size; byte++)
            to->map[to->size++] = offset + i * element->extent + element->map[byte];
}

static void append_bytes(struct part *to, int64_t offset, int bytes)
{
    append_block(to, &(struct part){.size = 1, .extent = 1, .map = &(int64_t){0}}, offset, bytes);
}

static void drop(struct part *part)
{
    if (!part->is_named)
        MPI_Type_free(&part->handle);
    free(part->map);
}

static int any_count(struct maker *maker, const struct part *element)
{
    if (one_in(maker, 30))
        return 0;
    const bool is_tiny = element->size <= TINY_SIZE && llabs(element->extent) <= 2 * TINY_SIZE;
    return between(maker, 1, is_tiny && one_in(maker, 4) ? MOST_BLOCKS : 4);
}

static int any_length(struct maker *maker)
{
    return one_in(maker, 30) ? 0 : between(maker, 1, MOST_LENGTH);
}

/* For all blocks of a type. MPICH would crash on 0. */
static int any_common_length(struct maker *maker)
{
    return (int)max64(any_length(maker), is_open_mpi ? 0 : 1);
}

/* Bytes to leave between blocks: none, some that keep alignment, or any. */
static int any_gap(struct maker *maker)
{
    return one_in(maker, 3) ? between(maker, 0, 11) : 8 * between(maker, 0, 2);
}

static struct part make(struct maker *maker, int depth);

static void named(struct maker *maker, struct part *out)
{
    const struct {
        const char *name;
        MPI_Datatype handle;
        int bytes, int_at;
    } all[] = {{"byte", MPI_BYTE, 1, 0},
               {"short", MPI_SHORT, 2, 0},
               {"int", MPI_INT, 4, 0},
               {"float", MPI_FLOAT, 4, 0},
               {"double", MPI_DOUBLE, 8, 0},
               {"int64", MPI_INT64_T, 8, 0},
               {"complex", MPI_C_DOUBLE_COMPLEX, 16, 0},
               {"short_int", MPI_SHORT_INT, 2, 4},
               {"double_int", MPI_DOUBLE_INT, 8, 8}};
    const int pick = between(maker, 0, COUNT_OF(all) - 1);
    say(maker, "%s", all[pick].name);
    out->handle = all[pick].handle;
    out->is_named = true;
    append_bytes(out, 0, all[pick].bytes);
    if (all[pick].int_at)
        append_bytes(out, all[pick].int_at, sizeof(int));
}

static void duplicate(struct maker *maker, const struct part *element, struct part *out)
{
    say(maker, " dup");
    MPI_Type_dup(element->handle, &out->handle);
    append_block(out, element, 0, 1);
}

static void contiguous(struct maker *maker, const struct part *element, struct part *out)
{
    const int count = any_count(maker, element);
    say(maker, " contiguous(%d)", count);
    MPI_Type_contiguous(count, element->handle, &out->handle);
    append_block(out, element, 0, count);
}

static void resized(struct maker *maker, const struct part *element, struct part *out)
{
    const int lower = one_in(maker, 2) ? 0 : between(maker, -16, 16);
    const int64_t extent = one_in(maker, 2) ? element->extent + any_gap(maker)
                                            : between(maker, -2, 8) * (one_in(maker, 4) ? 1 : 4);
    say(maker, " resized(%d,%ld)", lower, (long)extent);
    MPI_Type_create_resized(element->handle, lower, extent, &out->handle);
    append_block(out, element, 0, 1);
}

static void vector(struct maker *maker, const struct part *element, struct part *out)
{
    const int count = any_count(maker, element);
    const int length = any_common_length(maker);
    const int sign = one_in(maker, 4) ? -1 : 1;
    const int step = sign * between(maker, one_in(maker, 8) ? 0 : length, length + 2);
    int64_t stride = step * element->extent;
    if (one_in(maker, 2)) {
        say(maker, " vector(%d,%d,%d)", count, length, step);
        MPI_Type_vector(count, length, step, element->handle, &out->handle);
    } else {
        stride += sign * any_gap(maker);
        say(maker, " hvector(%d,%d,%ld)", count, length, (long)stride);
        MPI_Type_create_hvector(count, length, stride, element->handle, &out->handle);
    }
    maker->may_mislead_mpi |= is_open_mpi && stride == -1;
    for (int i = 0; i < count; i++)
        append_block(out, element, i * stride, length);
}

/* The numbers below `count`, in order or shuffled. */
static void any_order(struct maker *maker, int count, int order[])
{
    const bool shuffles = one_in(maker, 2);
    for (int i = 0; i < count; i++) {
        const int other = shuffles ? between(maker, 0, i) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

static void indexed(struct maker *maker, const struct part *element, struct part *out)
{
    int order[MOST_BLOCKS];
    int lengths[MOST_BLOCKS] = {0};
    int places[MOST_BLOCKS] = {0};
    MPI_Aint offsets[MOST_BLOCKS] = {0};
    const int count = any_count(maker, element);
    const int length = any_common_length(maker);
    const bool is_uniform = one_in(maker, 2);
    const bool in_bytes = one_in(maker, 2);
    const int gap = in_bytes ? any_gap(maker) : 0;
    any_order(maker, count, order);
    for (int k = 0, place = between(maker, -4, 4); k < count; k++) {
        const int i = order[k];
        lengths[i] = is_uniform ? length : any_length(maker);
        places[i] = place;
        offsets[i] = place * element->extent + k * gap;
        place += lengths[i] + (one_in(maker, 40) ? -1 : between(maker, 0, 2));
    }
    say(maker, " %sindexed%s(", in_bytes ? "h" : "", is_uniform ? "_block" : "");
    for (int i = 0; i < count; i++) {
        say(maker, " %d@%ld", lengths[i], (long)offsets[i]);
        append_block(out, element, offsets[i], lengths[i]);
    }
    say(maker, ")");
    if (is_uniform && in_bytes)
        MPI_Type_create_hindexed_block(count, length, offsets, element->handle, &out->handle);
    else if (is_uniform)
        MPI_Type_create_indexed_block(count, length, places, element->handle, &out->handle);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, lengths, offsets, element->handle, &out->handle);
    else
        MPI_Type_indexed(count, lengths, places, element->handle, &out->handle);
}

/* The least and greatest offsets of a map, or zeros. */
static void span_of(const struct part *part, int64_t *first, int64_t *end)
{
    *first = *end = part->size ? part->map[0] : 0;
    for (int64_t byte = 0; byte < part->size; byte++) {
        *first = min64(*first, part->map[byte]);
        *end = max64(*end, part->map[byte] + 1);
    }
}

/* Some of its fields are the given element, and the others are made here. */
static void structure(struct maker *maker, const struct part *element, struct part *out)
{
    enum { MOST_FIELDS = 4 };
    struct part fields[MOST_FIELDS];
    MPI_Datatype handles[MOST_FIELDS];
    MPI_Aint offsets[MOST_FIELDS];
    int lengths[MOST_FIELDS];
    int order[MOST_FIELDS];
    const int count = between(maker, 1, MOST_FIELDS);
    any_order(maker, count, order);
    say(maker, " struct(");
    int64_t next = 8 * between(maker, -2, 2);
    for (int k = 0; k < count; k++) {
        const int i = order[k];
        say(maker, " %d:[", i);
        fields[i] = k == 0 || one_in(maker, 4) ? *element : make(maker, between(maker, 0, 1));
        handles[i] = fields[i].handle;
        lengths[i] = any_length(maker);
        int64_t first = 0;
        int64_t end = 0;
        span_of(&fields[i], &first, &end);
        offsets[i] = next - first;
        next += end - first + max64(lengths[i] - 1, 0) * llabs(fields[i].extent) + any_gap(maker);
        say(maker, "] %d@%ld", lengths[i], (long)offsets[i]);
    }
    say(maker, ")");
    MPI_Type_create_struct(count, lengths, offsets, handles, &out->handle);
    for (int i = 0; i < count; i++) {
        append_block(out, &fields[i], offsets[i], lengths[i]);
        if (fields[i].map != element->map)
            drop(&fields[i]);
    }
}

/* An array, and the indices that are chosen in each of its dimensions, as bits. */
struct array {
    int dimensions, order;
    int sizes[MOST_DIMENSIONS];
    unsigned chosen[MOST_DIMENSIONS];
};

static struct array any_array(struct maker *maker, const char *name)
{
    struct array array = {.dimensions = between(maker, 1, MOST_DIMENSIONS)};
    array.order = one_in(maker, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int d = 0; d < array.dimensions; d++)
        array.sizes[d] = between(maker, 1, 14 / array.dimensions);
    say(maker, " %s(%s", name, array.order == MPI_ORDER_C ? "C" : "F");
    return array;
}

static void append_chosen(struct part *out, const struct part *element, const struct array *array)
{
    int total = 1;
    for (int d = 0; d < array->dimensions; d++)
        total *= array->sizes[d];
    for (int at = 0; at < total; at++) {
        bool is_chosen = true;
        for (int k = 0, rest = at; k < array->dimensions; k++) {
            const int d = array->order == MPI_ORDER_C ? array->dimensions - 1 - k : k;
            is_chosen = is_chosen && array->chosen[d] >> rest % array->sizes[d] & 1U;
            rest /= array->sizes[d];
        }
        append_block(out, element, at * element->extent, is_chosen);
    }
}

static void subarray(struct maker *maker, const struct part *element, struct part *out)
{
    struct array array = any_array(maker, "subarray");
    int box[MOST_DIMENSIONS];
    int starts[MOST_DIMENSIONS];
    for (int d = 0; d < array.dimensions; d++) {
        box[d] = between(maker, 1, array.sizes[d]);
        starts[d] = between(maker, 0, array.sizes[d] - box[d]);
        array.chosen[d] = ((1U << box[d]) - 1) << starts[d];
        say(maker, ", %d@%d of %d", box[d], starts[d], array.sizes[d]);
    }
    say(maker, ")");
    MPI_Type_create_subarray(array.dimensions, array.sizes, box, starts, array.order,
                             element->handle, &out->handle);
    append_chosen(out, element, &array);
}

static void darray(struct maker *maker, const struct part *element, struct part *out)
{
    if (element->size == 0) { /* Open MPI refuses it */
        subarray(maker, element, out);
        return;
    }
    struct array array = any_array(maker, "darray");
    int kinds[MOST_DIMENSIONS];
    int arguments[MOST_DIMENSIONS];
    int grid[MOST_DIMENSIONS];
    int ranks = 1;
    int rank = 0;
    for (int d = 0; d < array.dimensions; d++) {
        const bool is_whole = one_in(maker, 5);
        const bool is_cyclic = !is_whole && one_in(maker, 2);
        const int extra = between(maker, 0, 2);
        grid[d] = is_whole ? 1 : between(maker, 1, 3);
        const int block = (is_cyclic ? 1 : (int)divide_up(array.sizes[d], grid[d])) + extra;
        const int coordinate = between(maker, 0, grid[d] - 1);
        kinds[d] = is_cyclic ? MPI_DISTRIBUTE_CYCLIC : MPI_DISTRIBUTE_BLOCK;
        kinds[d] = is_whole ? MPI_DISTRIBUTE_NONE : kinds[d];
        arguments[d] = extra && !is_whole ? block : MPI_DISTRIBUTE_DFLT_DARG;
        ranks *= grid[d];
        rank = rank * grid[d] + coordinate;
        for (int i = 0; i < array.sizes[d]; i++)
            array.chosen[d] |= (unsigned)(i / block % grid[d] == coordinate) << i;
        say(maker, ", %s %d of %d on %d/%d", is_cyclic ? "cyclic" : "block", block, array.sizes[d],
            coordinate, grid[d]);
    }
    say(maker, ")");
    MPI_Type_create_darray(ranks, rank, array.dimensions, array.sizes, kinds, arguments, grid,
                           array.order, element->handle, &out->handle);
    append_chosen(out, element, &array);
}

static struct part make(struct maker *maker, int depth)
{
    static void (*const constructors[])(struct maker *, const struct part *, struct part *) = {
        duplicate, contiguous, resized,   resized,   vector,   vector, vector,
        indexed,   indexed,    structure, structure, subarray, darray};
    struct part part = {0};
    if (depth == 0) {
        named(maker, &part);
    } else {
        struct part element = make(maker, depth - 1);
        if (element.size > NESTED_SIZE || llabs(element.extent) > NESTED_EXTENT)
            return element;
        append_bytes(&part, 0, 0); /* so that even an empty part has a map of its own */
        constructors[between(maker, 0, COUNT_OF(constructors) - 1)](maker, &element, &part);
        drop(&element);
    }
    MPI_Aint lower = 0;
    MPI_Aint extent = 0;
    MPI_Type_get_extent(part.handle, &lower, &extent);
    part.extent = extent;
    maker->may_mislead_mpi |= is_open_mpi ? part.size == 0 : extent < 0;
    return part;
}

static bool lists_a_byte_twice(const struct random_type *type)
{
    bool *is_listed = calloc((size_t)(type->end - type->first) + 1, sizeof(bool));
    if (!is_listed)
        abort();
    int64_t byte = 0;
    for (; byte < type->size && !is_listed[type->map[byte] - type->first]; byte++)
        is_listed[type->map[byte] - type->first] = true;
    free(is_listed);
    return byte < type->size;
}

void random_type_make(uint64_t seed, struct random_type *out)
{
    *out = (struct random_type){0};
    struct maker maker = {random_next(&seed), out->text, false};
    struct part item = make(&maker, between(&maker, 1, MOST_DEPTH));
    MPI_Type_commit(&item.handle);
    out->handle = item.handle;
    out->count = one_in(&maker, 2) ? 1 : any_count(&maker, &item);
    say(&maker, " x %d", out->count);

    struct part all = {0};
    append_block(&all, &item, 0, out->count);
    free(item.map);
    out->size = all.size;
    out->map = all.map;
    span_of(&all, &out->first, &out->end);
    out->may_mislead_mpi = maker.may_mislead_mpi;
    out->overlaps = lists_a_byte_twice(out);
}

void random_type_make_receivable(uint64_t seed, struct random_type *out)
{
    for (;;) {
        random_type_make(random_next(&seed), out);
        if (!out->overlaps && random_type_mpi_is_right(out))
            return;
        random_type_free(out);
    }
}

bool random_type_mpi_is_right(const struct random_type *type)
{
    enum { MARGIN = 1 << 14 }; /* for an MPI that strays */
    const int64_t span = type->end - type->first;
    char *memory = resize(NULL, span + 2 * MARGIN);
    char *packed = resize(NULL, type->size);
    char *base = memory + MARGIN - type->first;
    uint64_t state = 1;
    memset(memory, 0, (size_t)span + 2 * MARGIN);
    for (int64_t byte = 0; byte < type->size; byte++)
        base[type->map[byte]] = (char)(1 + random_below(&state, 255));

    int position = 0;
    MPI_Pack(base, type->count, type->handle, packed, (int)type->size, &position, MPI_COMM_SELF);
    bool is_right = position == type->size;
    for (int64_t byte = 0; is_right && byte < type->size; byte++)
        is_right = packed[byte] == base[type->map[byte]];
    free(memory);
    free(packed);
    return is_right;
}

void random_type_free(struct random_type *type)
{
    MPI_Type_free(&type->handle);
    free(type->map);
}
