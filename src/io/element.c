#include "io/element.h"

#include "base/number.h"

#include <math.h>

/* Widen `count` real numbers to doubles. */
typedef void decoder(const void *from, double *to, int64_t count);

#define DECODER(name, type, convert)                                                               \
    static void name(const void *from, double *to, int64_t count)                                  \
    {                                                                                              \
        for (int64_t k = 0; k < count; k++)                                                        \
            to[k] = convert(((const type *)from)[k]);                                              \
    }

static double from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    else if (exponent)
        size = ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

DECODER(decode_bool, uint8_t, (bool))
DECODER(decode_i8, int8_t, (double))
DECODER(decode_i16, int16_t, (double))
DECODER(decode_i32, int32_t, (double))
DECODER(decode_i64, int64_t, (double))
DECODER(decode_u8, uint8_t, (double))
DECODER(decode_u16, uint16_t, (double))
DECODER(decode_u32, uint32_t, (double))
DECODER(decode_u64, uint64_t, (double))
DECODER(decode_f16, uint16_t, from_half)
DECODER(decode_f32, float, (double))
DECODER(decode_f64, double, (double))

static const struct coding {
    char kind;
    int size;
    decoder *decode;
    sluice_type suited;
} codings[] = {
    {'b', 1, decode_bool, SLUICE_F64}, {'i', 1, decode_i8, SLUICE_F64},
    {'i', 2, decode_i16, SLUICE_F64},  {'i', 4, decode_i32, SLUICE_F64},
    {'i', 8, decode_i64, SLUICE_F64},  {'u', 1, decode_u8, SLUICE_F64},
    {'u', 2, decode_u16, SLUICE_F64},  {'u', 4, decode_u32, SLUICE_F64},
    {'u', 8, decode_u64, SLUICE_F64},  {'f', 2, decode_f16, SLUICE_F32},
    {'f', 4, decode_f32, SLUICE_F32},  {'f', 8, decode_f64, SLUICE_F64},
    {'c', 8, decode_f32, SLUICE_C64},  {'c', 16, decode_f64, SLUICE_C128},
};

static const struct coding *coding_of(struct element element)
{
    for (int k = 0; k < COUNT_OF(codings); k++)
        if (codings[k].kind == element.kind && codings[k].size == element.size)
            return &codings[k];
    return NULL;
}

struct element element_of(sluice_type type)
{
    struct element element = {.size = (int)sluice_type_size(type)};
    if (type == SLUICE_F32 || type == SLUICE_F64)
        element.kind = 'f';
    if (type == SLUICE_C64 || type == SLUICE_C128)
        element.kind = 'c';
    return element;
}

bool element_is_known(struct element element)
{
    return coding_of(element) != NULL;
}

bool element_is(struct element element, sluice_type type)
{
    const struct element native = element_of(type);
    return element.kind == native.kind && element.size == native.size && !element.swapped;
}

sluice_type element_type(struct element element)
{
    return coding_of(element)->suited;
}

static void swap_bytes(void *words, int size, int64_t count)
{
    for (int64_t k = 0; k < count; k++) {
        if (size == 2)
            ((uint16_t *)words)[k] = __builtin_bswap16(((uint16_t *)words)[k]);
        else if (size == 4)
            ((uint32_t *)words)[k] = __builtin_bswap32(((uint32_t *)words)[k]);
        else if (size == 8)
            ((uint64_t *)words)[k] = __builtin_bswap64(((uint64_t *)words)[k]);
    }
}

/* Follow each of `count` real numbers with a zero imaginary part, in place. */
static void make_complex(double *reals, int64_t count)
{
    for (int64_t k = count - 1; k >= 0; k--) {
        reals[2 * k] = reals[k];
        reals[2 * k + 1] = 0;
    }
}

void element_convert(struct element element, void *from, sluice_type type, void *to, int64_t count)
{
    enum { BATCH = 256 };
    decoder *const decode = coding_of(element)->decode;
    const int from_parts = element.kind == 'c' ? 2 : 1;
    const int to_parts = element_of(type).kind == 'c' ? 2 : 1;
    const bool single = type == SLUICE_F32 || type == SLUICE_C64;
    double wide[2 * BATCH] = {0};

    if (element.swapped)
        swap_bytes(from, element.size / from_parts, count * from_parts);
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t length = min64(BATCH, count - first);
        double *reals = single ? wide : (double *)to + first * to_parts;
        decode((char *)from + first * element.size, reals, length * from_parts);
        if (to_parts > from_parts)
            make_complex(reals, length);
        for (int64_t k = 0; single && k < length * to_parts; k++)
            ((float *)to)[first * to_parts + k] = (float)reals[k];
    }
}
