/*
 * The one source of all micro-kernels. The build compiles it for each vector unit and real type,
 * with REAL, LANES, NAME, and a patch of C that is VECTORS vectors high and COLS wide.
 */
#include "kernels/cpu/micro/micro.h"

#include "base/number.h"

#include <string.h>

typedef REAL real;
/* At any address. */
typedef real vector __attribute__((vector_size(LANES * sizeof(real)), aligned(sizeof(real))));

enum { ROWS = VECTORS * LANES, LINE = 64, BYTES_FETCHED_A_TERM = 16 };

/* With constant bounds the loops over a patch unroll, and its arrays become registers. */
#define UNROLLED __attribute__((always_inline)) static inline
#define for_unrolled(index, count)                                                                 \
    _Pragma("GCC unroll 16") for (int(index) = 0; (index) < (count); (index)++)

/* With no register to spare, gcc would load a vector again for each use, or spill a sum. */
#if defined(__AVX2__) && !defined(__clang__)
#define KEEP_IN_REGISTER(value) __asm__ volatile("" : "+v"(value))
#else
#define KEEP_IN_REGISTER(value) (void)(value)
#endif

/* With a small patch, the loop's own instructions count where two threads share a core. */
enum { TERMS_A_TURN = VECTORS * COLS <= 12 ? 4 : 1 };

#define LANES_2(f, at) f(at), f((at) + 1)
#define LANES_4(f, at) LANES_2(f, at), LANES_2(f, (at) + 2)
#define LANES_8(f, at) LANES_4(f, at), LANES_4(f, (at) + 4)
#define LANES_16(f, at) LANES_8(f, at), LANES_8(f, (at) + 8)
#define LANES_OF(count, f) LANES_##count(f, 0)
#define EACH_LANE(count, f) LANES_OF(count, f)

/* Of a square of vectors, exchange the corners of each 2 x 2 square of `half` x `half` squares. */
UNROLLED void exchange_corners(vector square[LANES], int half)
{
#define UPPER(lane) ((lane)&half ? b[(lane) ^ half] : a[lane])
#define LOWER(lane) ((lane)&half ? b[lane] : a[(lane) ^ half])
    for_unrolled (i, LANES) {
        if (half < LANES && !(i & half)) {
            const vector a = square[i];
            const vector b = square[i + half];
            square[i] = (vector){EACH_LANE(LANES, UPPER)};
            square[i + half] = (vector){EACH_LANE(LANES, LOWER)};
        }
    }
}

UNROLLED void transpose(const real *from, int64_t from_step, real *to, int64_t to_step)
{
    vector square[LANES];
    for_unrolled (i, LANES)
        square[i] = *(const vector *)(from + i * from_step);
    for_unrolled (level, 4)
        exchange_corners(square, 1 << level);
    for_unrolled (i, LANES)
        *(vector *)(to + i * to_step) = square[i];
}

UNROLLED void move(void *plain, void *packed, size_t bytes, bool packs)
{
    memcpy(packs ? packed : plain, packs ? plain : packed, bytes);
}

/* Move the whole vectors or squares, in the order of memory. Returns the depth that they reach. */
UNROLLED int64_t move_slivers(struct lines plain, int64_t slivers, int64_t depth, real *packed,
                              bool packs)
{
    real *data = plain.data;
    if (plain.line_step == 1) {
        enum { AT_ONCE = 8 }; /* so many streams, and whole cache lines of each sliver */
        for (int64_t first = 0; first < depth; first += AT_ONCE)
            for (int64_t s = 0; s < slivers; s++)
                for (int64_t p = first; p < min64(first + AT_ONCE, depth); p++)
                    move(data + s * LANES + p * plain.depth_step, packed + (s * depth + p) * LANES,
                         sizeof(vector), packs);
        return depth;
    }
    for (int64_t s = 0; s < slivers; s++) {
        for (int64_t p = 0; p + LANES <= depth; p += LANES) {
            real *square = data + s * plain.sliver_step + p;
            if (packs)
                transpose(square, plain.line_step, packed + (s * depth + p) * LANES, LANES);
            else
                transpose(packed + (s * depth + p) * LANES, LANES, square, plain.line_step);
        }
    }
    return round_down(depth, LANES);
}

UNROLLED void move_lines(struct lines plain, int64_t count, int64_t depth, real *packed, bool packs)
{
    const int64_t whole = round_down(count, LANES);
    const int64_t reached = move_slivers(plain, whole / LANES, depth, packed, packs);
    for (int64_t i = reached < depth ? 0 : whole; i < count; i++)
        for (int64_t p = i < whole ? reached : 0; p < depth; p++)
            move((real *)plain.data + i * plain.line_step + p * plain.depth_step,
                 packed + (i / LANES * depth + p) * LANES + i % LANES, sizeof(real), packs);
}

static void pack(const struct lines *from, int64_t count, int64_t depth, void *packed)
{
    const int64_t whole = round_down(count, LANES);
    memset((real *)packed + whole * depth, 0,
           (size_t)((round_up(count, ROWS) - whole) * depth) * sizeof(real));
    move_lines(*from, count, depth, packed, true);
}

static void unpack(const struct lines *to, int64_t count, int64_t depth, const void *packed)
{
    move_lines(*to, count, depth, (real *)packed, false);
}

/* The first `count` of so many complex elements, and zeros for the others. */
UNROLLED void gather_complex(real *to, int most, const real *from, int64_t step, int64_t count)
{
    if (count >= most && step == 2) {
        memcpy(to, from, (size_t)most * 2 * sizeof(real));
        return;
    }
    memset(to, 0, (size_t)most * 2 * sizeof(real));
    for_unrolled (at, most)
        if (at < count)
            memcpy(to + 2 * at, from + at * step, 2 * sizeof(real));
}

/* What a sliver has for one complex term. */
UNROLLED void pack_complex_term(const struct complex_lines *from, const real *first, int64_t lines,
                                vector out[2])
{
#define AS_IT_IS(lane) ((lane)&1 ? sign * z[lane] : z[lane])
#define TIMES_I(lane) ((lane)&1 ? z[(lane) ^ 1] : -sign * z[(lane) ^ 1])
#define REAL_PART(lane) z[2 * (lane)]
#define IMAGINARY_PART(lane) sign *z[2 * (lane) + 1]
    const real sign = from->conjugates ? -1 : 1;
    real z[2 * LANES];
    if (from->is_left) {
        gather_complex(z, LANES / 2, first, from->line_step, lines / 2);
        out[0] = (vector){EACH_LANE(LANES, AS_IT_IS)};
        out[1] = (vector){EACH_LANE(LANES, TIMES_I)};
    } else {
        gather_complex(z, LANES, first, 2, lines);
        out[0] = (vector){EACH_LANE(LANES, REAL_PART)};
        out[1] = (vector){EACH_LANE(LANES, IMAGINARY_PART)};
    }
}

static void pack_complex(const struct complex_lines *from, int64_t count, int64_t depth,
                         void *packed)
{
    enum { AT_ONCE = 16 };
    const struct complex_lines lines = *from;
    const int64_t sliver_step = (lines.is_left ? LANES / 2 : LANES) * lines.line_step;
    const int64_t slivers = divide_up(count, LANES);
    memset((vector *)packed + slivers * depth, 0,
           (size_t)((round_up(count, ROWS) / LANES - slivers) * depth) * sizeof(vector));
    for (int64_t first = 0; first < depth; first += AT_ONCE)
        for (int64_t s = 0; s < slivers; s++)
            for (int64_t p = first; p < min64(first + AT_ONCE, depth); p += 2)
                pack_complex_term(
                    &lines, (const real *)lines.data + s * sliver_step + p / 2 * lines.depth_step,
                    count - s * LANES, (vector *)packed + s * depth + p);
}

UNROLLED real *line_of(const struct lines *lines, int64_t line)
{
    return (real *)lines->data + (uint64_t)line / LANES * lines->sliver_step +
           (uint64_t)line % LANES * lines->line_step;
}

struct patch {
    vector at[COLS][VECTORS];
};

/* The operands of a patch, and memory to fetch meanwhile. */
struct streams {
    const real *a, *b[COLS];
    int64_t a_sliver, a_step, b_step;
    const char *ahead;
};

UNROLLED void add_term(struct patch *sum, const struct streams *in, int64_t p)
{
    vector a[VECTORS];
    for_unrolled (v, VECTORS) {
        a[v] = *(const vector *)(in->a + v * in->a_sliver + p * in->a_step);
        KEEP_IN_REGISTER(a[v]);
    }
    for_unrolled (j, COLS) {
        for_unrolled (v, VECTORS) {
            sum->at[j][v] += a[v] * in->b[j][p * in->b_step];
            if (TERMS_A_TURN > 1)
                KEEP_IN_REGISTER(sum->at[j][v]);
        }
    }
}

UNROLLED void sum_terms(struct patch *sum, const struct streams *in, int64_t depth)
{
    for_unrolled (j, COLS)
        for_unrolled (v, VECTORS)
            sum->at[j][v] = (vector){0};
    for (int64_t p = 0; p + TERMS_A_TURN <= depth; p += TERMS_A_TURN) {
        __builtin_prefetch(in->ahead + p * BYTES_FETCHED_A_TERM, 0, 2);
        for_unrolled (term, TERMS_A_TURN)
            add_term(sum, in, p + term);
    }
    for (int64_t rest = depth % TERMS_A_TURN; rest > 0; rest--)
        add_term(sum, in, depth - rest);
}

/* C = alpha A B + beta C for a whole patch. */
UNROLLED void update_patch(const struct streams *in, int64_t depth, real alpha, real beta, real *C,
                           int64_t ld)
{
    for_unrolled (j, COLS) {
        for_unrolled (line, (int)(ROWS * sizeof(real) + LINE - 1) / LINE)
            __builtin_prefetch((char *)(C + j * ld) + line * LINE, 1);
        __builtin_prefetch(C + j * ld + ROWS - 1, 1);
    }
    struct patch sum;
    sum_terms(&sum, in, depth);
    for_unrolled (j, COLS) {
        for_unrolled (v, VECTORS) {
            vector *c = (vector *)(C + j * ld + v * LANES);
            *c = beta == 0 ? alpha * sum.at[j][v] : alpha * sum.at[j][v] + beta * *c;
        }
    }
}

/* Constant steps for the commonest operands save registers and additions. */
__attribute__((noinline)) static void update(const struct streams *given, int64_t depth, real alpha,
                                             real beta, real *C, int64_t ld)
{
    struct streams in = *given;
    if (in.a_step == LANES && in.b_step == LANES) {
        in.a_step = in.b_step = LANES;
        update_patch(&in, depth, alpha, beta, C, ld);
    } else if (in.a_step == LANES && in.b_step == 1) {
        in.a_step = LANES;
        in.b_step = 1;
        update_patch(&in, depth, alpha, beta, C, ld);
    } else {
        update_patch(&in, depth, alpha, beta, C, ld);
    }
}

/* A patch of which only a part is in C, or in its triangle. */
static void update_part(const struct block_product *product, const struct streams *in, int64_t top,
                        int64_t left)
{
    real sums[COLS][ROWS];
    update(in, product->depth, (real)product->alpha, 0, sums[0], ROWS);
    const real beta = (real)product->beta;
    for (int64_t j = left; j < min64(left + COLS, product->cols); j++) {
        real *c = (real *)product->C + j * product->ld;
        const int64_t diagonal = j << product->is_complex;
        const int64_t end =
            min64(min64(top + ROWS, product->rows), diagonal + product->most_offset + 1);
        for (int64_t i = max64(top, diagonal + product->least_offset); i < end; i++)
            c[i] = sums[j - left][i - top] + (beta == 0 ? 0 : beta * c[i]);
    }
}

/* Each patch of a column fetches its share of the next column's B, if that is packed. */
static void multiply(const struct block_product *product)
{
    const struct lines *A = &product->A;
    const struct lines *B = &product->B;
    struct streams in = {
        .a_sliver = A->sliver_step, .a_step = A->depth_step, .b_step = B->depth_step};
    const int64_t last = product->cols - 1;
    for (int64_t left = 0; left <= last; left += COLS) {
        for_unrolled (j, COLS)
            in.b[j] = line_of(B, min64(left + j, last));
        const int64_t left_diagonal = left << product->is_complex;
        const int64_t right_diagonal = (left + COLS - 1) << product->is_complex;
        const int64_t first = round_down(max64(left_diagonal + product->least_offset, 0), ROWS);
        const int64_t end = min64(product->rows, right_diagonal + product->most_offset + 1);
        for (int64_t top = first, turn = 0; top < end; top += ROWS, turn++) {
            const bool is_packed = B->depth_step != 1;
            const int64_t next =
                min64(left + (is_packed ? max64(COLS, LANES) : COLS + turn % COLS), last);
            in.ahead = (const char *)line_of(B, next) +
                       (is_packed ? turn * product->depth * BYTES_FETCHED_A_TERM : 0);
            in.a = line_of(A, top);
            if (top + ROWS <= product->rows && left + COLS <= product->cols &&
                top - right_diagonal >= product->least_offset &&
                top + ROWS - 1 - left_diagonal <= product->most_offset)
                update(&in, product->depth, (real)product->alpha, (real)product->beta,
                       (real *)product->C + top + left * product->ld, product->ld);
            else
                update_part(product, &in, top, left);
        }
    }
}

/* Some columns of U: what lies above their diagonal block, and the block. */
struct strip {
    int64_t left, cols;
    real above[MOST_TRIANGLE_ORDER][COLS];
    real block[COLS][COLS]; /* by columns; a solve has the reciprocals on the diagonal */
};

static void read_strip(const struct block_triangle *t, int64_t left, struct strip *strip)
{
    strip->left = left;
    strip->cols = min64(COLS, t->order - left);
    const real *columns[COLS];
    for_unrolled (j, COLS)
        columns[j] = (const real *)t->U + min64(left + j, t->order - 1) * t->col_step;
    for (int64_t p = 0; p < left; p++)
        for_unrolled (j, COLS)
            strip->above[p][j] = columns[j][p * t->row_step];
    for (int64_t j = 0; j < strip->cols; j++) {
        for (int64_t p = 0; p < j; p++)
            strip->block[j][p] = columns[j][(left + p) * t->row_step];
        const real diagonal = t->is_unit ? 1 : columns[j][(left + j) * t->row_step];
        strip->block[j][j] = t->solves ? 1 / diagonal : diagonal;
    }
}

UNROLLED void apply_strip(const struct block_triangle *t, const struct strip *strip, int64_t top,
                          bool solves)
{
    real *X = line_of(&t->X, top);
    struct streams in = {.a = X,
                         .a_sliver = t->X.sliver_step,
                         .a_step = t->X.depth_step,
                         .b_step = COLS,
                         .ahead = (const char *)strip};
    for_unrolled (j, COLS)
        in.b[j] = &strip->above[0][j];
    struct patch sum;
    sum_terms(&sum, &in, strip->left);

    const real alpha = (real)t->alpha;
    for_unrolled (j, COLS) {
        if (j >= strip->cols)
            break;
        for_unrolled (v, VECTORS) {
            vector *x = (vector *)(X + v * in.a_sliver + (strip->left + j) * in.a_step);
            const vector old = *x;
            const vector term = solves ? (alpha * old - sum.at[j][v]) * strip->block[j][j] : old;
            *x = solves ? term : alpha * (sum.at[j][v] + old * strip->block[j][j]);
            for_unrolled (later, COLS)
                if (later > j)
                    sum.at[later][v] += term * strip->block[later][j];
        }
    }
}

/* A solve needs the new columns to the left of a strip, and a product the old ones. */
static void apply_triangle(const struct block_triangle *t)
{
    struct strip strip;
    memset(strip.block, 0, sizeof strip.block);
    const int64_t strips = divide_up(t->order, COLS);
    for (int64_t s = 0; s < strips; s++) {
        read_strip(t, (t->solves ? s : strips - 1 - s) * COLS, &strip);
        for (int64_t top = 0; top < t->rows; top += ROWS) {
            if (t->solves)
                apply_strip(t, &strip, top, true);
            else
                apply_strip(t, &strip, top, false);
        }
    }
}

const struct micro_kernels NAME = {.size = sizeof(real),
                                   .lanes = LANES,
                                   .rows = ROWS,
                                   .cols = COLS,
                                   .depth = DEPTH,
                                   .bytes_of_a_block = BLOCK_KIB * KIB,
                                   .pack = pack,
                                   .unpack = unpack,
                                   .pack_complex = pack_complex,
                                   .multiply = multiply,
                                   .apply_triangle = apply_triangle};
