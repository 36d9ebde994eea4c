#include "layout/random_layout.h"

#include "base/number.h"
#include "base/random.h"
#include "support/test.h"

enum { MOST_BYTES = 20000, MOST_BLOCKS = 70, MOST_FIELDS = 4, MOST_DEPTH = 5 };

static int64_t between(uint64_t *seed, int64_t least, int64_t most)
{
    return least + random_below(seed, (int)(most - least + 1));
}

static void add_bytes(struct known_layout *to, const struct known_layout *element, int64_t offset)
{
    to->offsets = realloc(to->offsets, (size_t)(to->size + element->size + 1) * sizeof(int64_t));
    require(to->offsets, "no memory");
    for (int64_t i = 0; i < element->size; i++) {
        const int64_t at = offset + element->offsets[i];
        to->first = to->size ? min64(to->first, at) : at;
        to->end = to->size ? max64(to->end, at + 1) : at + 1;
        to->offsets[to->size++] = at;
    }
}

static void add_block(struct known_layout *to, const struct known_layout *element, int64_t length,
                      int64_t offset)
{
    for (int64_t i = 0; i < length && element->has_bounds; i++, offset += element->extent) {
        const int64_t lower = offset + element->lower;
        const int64_t upper = lower + element->extent;
        const int64_t end = to->has_bounds ? max64(to->lower + to->extent, upper) : upper;
        to->lower = to->has_bounds ? min64(to->lower, lower) : lower;
        to->extent = end - to->lower;
        to->has_bounds = true;
        add_bytes(to, element, offset);
    }
}

static struct known_layout random_bytes(uint64_t *seed, int unit)
{
    static const int most_units[] = {1, 1, 4, 4, 12, 70, 600};
    const int64_t size = unit * between(seed, !!random_below(seed, 30),
                                        most_units[random_below(seed, COUNT_OF(most_units))]);
    struct known_layout known = {.size = size, .end = size, .extent = size, .has_bounds = size};
    known.offsets = calloc((size_t)size + 1, sizeof(int64_t));
    require(known.offsets, "no memory");
    for (int64_t i = 0; i < size; i++)
        known.offsets[i] = i;
    assert_ok(sluice_layout_bytes(size, &known.layout));
    return known;
}

static int64_t random_count(uint64_t *seed, int64_t bytes_each)
{
    const int64_t most = random_below(seed, 2) ? 4 : MOST_BLOCKS;
    return between(seed, !!random_below(seed, 30),
                   clamp64(MOST_BYTES / max64(bytes_each, 1), 1, most));
}

static int64_t random_length(uint64_t *seed, const struct known_layout *element)
{
    if (element->size > MOST_BYTES / 4 || random_below(seed, 2))
        return 1;
    return between(seed, !!random_below(seed, 8), 3);
}

/* Often just what continues the block, which is where forms fold. */
static int64_t random_step(uint64_t *seed, int64_t dense, int unit)
{
    switch (random_below(seed, 6)) {
    case 0:
        return dense;
    case 1:
        return unit * between(seed, -20, 20);
    case 2:
        return -dense - unit * between(seed, 0, 9);
    default:
        return dense + unit * between(seed, 1, 40);
    }
}

static struct known_layout random_strided(uint64_t *seed, int unit,
                                          const struct known_layout *element)
{
    const int64_t length = random_length(seed, element);
    const int64_t count = random_count(seed, length * element->size);
    const int64_t stride = random_step(seed, length * element->extent, unit);
    struct known_layout known = {0};
    for (int64_t i = 0; i < count; i++)
        add_block(&known, element, length, i * stride);
    assert_ok(sluice_layout_strided(count, length, stride, element->layout, &known.layout));
    return known;
}

static struct known_layout random_indexed(uint64_t *seed, int unit,
                                          const struct known_layout *element)
{
    const bool has_lengths = random_below(seed, 2);
    const int64_t count = random_count(seed, 2 * element->size);
    const int64_t period = between(seed, 1, 3);
    const int64_t step = random_step(seed, element->extent, unit);
    int64_t lengths[MOST_BLOCKS] = {0};
    int64_t offsets[MOST_BLOCKS] = {0};
    struct known_layout known = {0};
    int64_t at = unit * between(seed, -9, 9);
    for (int64_t i = 0; i < count; i++) {
        lengths[i] = has_lengths ? random_length(seed, element) : 1;
        offsets[i] = at;
        add_block(&known, element, lengths[i], at);
        at += (i + 1) % period ? step : random_step(seed, lengths[i] * element->extent, unit);
    }
    assert_ok(sluice_layout_indexed(count, has_lengths ? lengths : NULL, offsets, element->layout,
                                    &known.layout));
    return known;
}

static struct known_layout random_resized(uint64_t *seed, int unit,
                                          const struct known_layout *element)
{
    const int64_t extents[] = {unit, unit * between(seed, -8, 8), element->size,
                               element->extent + unit * between(seed, 0, 8)};
    struct known_layout known = {.lower = unit * between(seed, -4, 4), .has_bounds = true};
    known.extent = extents[random_below(seed, COUNT_OF(extents))];
    add_bytes(&known, element, 0);
    assert_ok(sluice_layout_resized(known.lower, known.extent, element->layout, &known.layout));
    return known;
}

static struct known_layout random_nested(uint64_t *seed, int unit, int depth);

static struct known_layout random_struct(uint64_t *seed, int unit, int depth)
{
    const int count = (int)between(seed, 1, MOST_FIELDS);
    struct known_layout fields[MOST_FIELDS];
    const sluice_layout *elements[MOST_FIELDS] = {0};
    int64_t lengths[MOST_FIELDS] = {0};
    int64_t offsets[MOST_FIELDS] = {0};
    struct known_layout known = {0};
    int64_t at = unit * between(seed, -9, 9);
    for (int i = 0; i < count; i++) {
        fields[i] = random_nested(seed, unit, random_below(seed, depth));
        elements[i] = fields[i].layout;
        lengths[i] = known.size > MOST_BYTES ? 0 : random_length(seed, &fields[i]);
        offsets[i] = at;
        add_block(&known, &fields[i], lengths[i], at);
        at += random_step(seed, lengths[i] * fields[i].extent, unit);
    }
    assert_ok(sluice_layout_struct(count, lengths, offsets, elements, &known.layout));
    for (int i = 0; i < count; i++)
        known_layout_free(&fields[i]);
    return known;
}

static struct known_layout random_nested(uint64_t *seed, int unit, int depth)
{
    static struct known_layout (*const wrappers[])(uint64_t *, int, const struct known_layout *) = {
        random_strided, random_strided, random_indexed, random_resized};
    if (!depth)
        return random_bytes(seed, unit);
    const int kind = random_below(seed, COUNT_OF(wrappers) + 1);
    if (kind == COUNT_OF(wrappers))
        return random_struct(seed, unit, depth);
    struct known_layout element = random_nested(seed, unit, depth - 1);
    const struct known_layout known = wrappers[kind](seed, unit, &element);
    known_layout_free(&element);
    return known;
}

struct known_layout random_layout(uint64_t *seed, int unit)
{
    return random_nested(seed, unit, (int)between(seed, 1, MOST_DEPTH));
}

void known_layout_free(struct known_layout *known)
{
    sluice_layout_destroy(known->layout);
    free(known->offsets);
}

struct known_items known_items_of(const struct known_layout *known, int64_t count)
{
    const int64_t reach = max64(count - 1, 0) * known->extent;
    return (struct known_items){.known = known,
                                .count = count,
                                .size = count * known->size,
                                .span = known->end - known->first + llabs(reach),
                                .base = -known->first - min64(reach, 0)};
}

sluice_items known_items_in(const struct known_items *items, void *memory)
{
    return sluice_items_at((void *)((uintptr_t)memory + (uintptr_t)items->base), items->count,
                           items->known->layout);
}

int64_t known_items_offset(const struct known_items *items, int64_t at)
{
    const struct known_layout *known = items->known;
    return items->base + at / known->size * known->extent + known->offsets[at % known->size];
}
