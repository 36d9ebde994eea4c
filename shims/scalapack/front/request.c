#include "front/request.h"

#include <string.h>

/* A descriptor's entries. The long kind has the sides of its first block before MB and NB. */
enum { KIND, CONTEXT, ROWS, COLS, MB, NB, SOURCE_ROW, SOURCE_COL, LD };
enum { SHORT_KIND = 1, LONG_KIND = 2, LONG_EXTRA = 2 };

bool request_find_grid(struct request *request, const int descriptor[])
{
    /* In a descriptor of 64-bit integers, these are upper halves. */
    if (descriptor[COLS] == 0 && descriptor[NB] == 0)
        return false;
    struct grid *grid = &request->call.grid;
    request->context = descriptor[CONTEXT];
    request->blacs->gridinfo(request->context, &grid->rows, &grid->cols, &grid->row, &grid->col);
    return grid->rows > 0 && grid->row >= 0;
}

void request_require(struct request *request, bool condition)
{
    request->is_refused |= !condition;
}

static void digest(struct request *request, int value)
{
    enum { FNV_PRIME = 16777619 };
    request->digest = (request->digest ^ (uint32_t)value) * FNV_PRIME;
}

int request_letter(struct request *request, const char *letter, const char *choices)
{
    const int capital = *letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter;
    const char *found = capital ? strchr(choices, capital) : NULL;
    digest(request, capital);
    request_require(request, found);
    return found ? (int)(found - choices) : 0;
}

sluice_op request_op(struct request *request, const char *letter)
{
    const sluice_op op = request_letter(request, letter, "NTC");
    return op && !is_complex(request->call.type) ? SLUICE_TRANSPOSE : op;
}

sluice_part request_part(struct request *request, const char *letter)
{
    return SLUICE_LOWER + request_letter(request, letter, "LU");
}

/* A source of -1, which means a replicated matrix, is refused too. */
static void check_axis(struct request *request, const struct axis *whole, int first, int length)
{
    request_require(request, whole->first_block > 0 && whole->block > 0 && whole->source >= 0 &&
                                 whole->source < whole->processes && first > 0 &&
                                 (int64_t)first - 1 + length <= whole->length);
    const int64_t shared[] = {whole->length, whole->first_block, whole->block, whole->source, first,
                              length};
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        digest(request, (int)shared[i]);
}

struct operand request_operand(struct request *request, struct matrix_arguments matrix,
                               sluice_op op, int rows, int cols)
{
    const struct call *call = &request->call;
    const struct grid *grid = &call->grid;
    const int *head = matrix.descriptor;
    const bool is_long = head[KIND] == LONG_KIND && call->routine <= TRSM; /* PBLAS alone */
    const int *tail = head + (is_long ? LONG_EXTRA : 0);
    const int stored_rows = op ? cols : rows;
    const int stored_cols = op ? rows : cols;
    const struct axis down = {head[ROWS], head[MB],  tail[MB], tail[SOURCE_ROW],
                              grid->rows, grid->row, 0,        0};
    const struct axis across = {head[COLS], head[NB],  tail[NB], tail[SOURCE_COL],
                                grid->cols, grid->col, 0,        0};

    request_require(request, is_long || head[KIND] == SHORT_KIND);
    request_require(request, head[CONTEXT] == request->context && tail[LD] > 0);
    check_axis(request, &down, *matrix.row, stored_rows);
    check_axis(request, &across, *matrix.col, stored_cols);
    if (request->is_refused)
        return (struct operand){0};
    request_require(request, tail[LD] >= axis_mine(&down) || !axis_mine(&across));
    return (struct operand){matrix.array, tail[LD], axis_within(down, *matrix.row - 1, stored_rows),
                            axis_within(across, *matrix.col - 1, stored_cols)};
}

void request_require_aligned(struct request *request)
{
    const struct operand *A = &request->call.A;
    const struct axis *b = &request->call.B.rows;
    const int64_t block = A->rows.block;
    request_require(request, A->rows.first_block == block && A->cols.first_block == block &&
                                 A->cols.block == block);
    if (b->length)
        request_require(request, b->block == block && b->first_block == block &&
                                     b->source == A->rows.source);
}

/* A process's part of an operand, with addresses and lengths in bytes. */
struct patch {
    int64_t address, height, cols, pitch;
};

static struct patch patch_of(const struct operand *X, sluice_type type)
{
    const int64_t size = element_bytes(type);
    return (struct patch){(int64_t)(uintptr_t)operand_corner(X, type), axis_mine(&X->rows) * size,
                          axis_mine(&X->cols), X->ld * size};
}

static bool runs_into(struct patch first, struct patch later)
{
    const int64_t distance = later.address - first.address;
    if (distance >= (first.cols - 1) * first.pitch + first.height)
        return false;
    const int64_t row = distance % first.pitch;
    return first.pitch != later.pitch || row < first.height || row + later.height > first.pitch;
}

void request_require_apart(struct request *request, const struct operand *output,
                           const struct operand *input)
{
    if (request->is_refused)
        return;
    const struct patch a = patch_of(output, request->call.type);
    const struct patch b = patch_of(input, request->call.type);
    if (a.height && a.cols && b.height && b.cols)
        request_require(request, !(a.address < b.address ? runs_into(a, b) : runs_into(b, a)));
}

/* This process's share, with the first block made whole. */
static int64_t padded_share(const struct axis *axis)
{
    return axis_mine(axis) + (axis->me == axis->source ? axis->block - axis->first_block : 0);
}

int64_t request_qr_workspace(const struct request *request)
{
    const struct operand *A = &request->call.A;
    if (request->is_refused)
        return 0;
    return A->cols.block * (padded_share(&A->rows) + padded_share(&A->cols) + A->cols.block);
}
