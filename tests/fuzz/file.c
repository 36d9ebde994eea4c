/* Matrix files: the outcome must not depend on the threads, and the transpose must agree. */
#include "fuzz/targets.h"

#include "base/number.h"
#include "base/scratch.h"
#include "base/status.h"
#include "io/bytes.h"
#include "io/formats.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIDE = 12 };

struct reading {
    sluice_status status;
    char message[MESSAGE_CAPACITY]; /* the error or the warning */
    int64_t rows, cols;
    double corner[2 * SIDE * SIDE]; /* the last elements, as complex numbers */
};

static bool are_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static void read_corner(const struct array *array, struct reading *out)
{
    const int64_t rows = min64(array->rows, SIDE), cols = min64(array->cols, SIDE);
    double mirror[2 * SIDE * SIDE] = {0};
    const sluice_tile tile = {.data = out->corner,
                              .rows = rows,
                              .cols = cols,
                              .ld = SIDE,
                              .first_row = array->rows - rows,
                              .first_col = array->cols - cols,
                              .type = SLUICE_C128};
    const sluice_tile turned = {.data = mirror,
                                .rows = cols,
                                .cols = rows,
                                .ld = SIDE,
                                .first_row = tile.first_col,
                                .first_col = tile.first_row,
                                .type = SLUICE_C128};
    promise(array_read(array, &tile) == SLUICE_OK);
    promise(array_read_transposed(array, &turned) == SLUICE_OK);
    for (int64_t k = 0; k < 2 * rows * cols; k++) {
        const int64_t row = k / 2 % rows, col = k / 2 / rows;
        promise(are_same(out->corner[2 * (row + col * SIDE) + k % 2],
                         mirror[2 * (col + row * SIDE) + k % 2]));
    }
}

static void read_file(int fd, int threads, struct reading *out)
{
    struct array array = {.name = "input", .fd = -1};
    out->status = array_load(fd, scratch_default_folder(), (struct crew){NULL, threads}, &array);
    snprintf(out->message, sizeof out->message, "%s",
             out->status ? sluice_error_message() : array.warning);
    if (out->status) {
        promise(out->status == SLUICE_EINPUT && strncmp(out->message, "input", 5) == 0);
    } else {
        out->rows = array.rows;
        out->cols = array.cols;
        promise(array.rows >= 0 && array.cols >= 0 && array_check_shape(&array) == SLUICE_OK);
        read_corner(&array, out);
    }
    close_if_open(&array.fd);
}

bool fuzz_file(char *bytes, size_t size)
{
    struct reading alone = {0}, together = {0};
    const int fd = memfd_create("input", MFD_CLOEXEC);
    promise(fd >= 0 && write_at(fd, bytes, (int64_t)size, 0) == 0);
    read_file(fd, 1, &alone);
    read_file(fd, 2, &together);
    close(fd);

    promise(alone.status == together.status);
    promise(alone.rows == together.rows && alone.cols == together.cols);
    for (int k = 0; k < COUNT_OF(alone.corner); k++)
        promise(are_same(alone.corner[k], together.corner[k]));
    /* Damage to a gzip stream may be found before a bad cell just ahead of it. */
    promise(*bytes == '\x1f' || strcmp(alone.message, together.message) == 0);
    return alone.status == SLUICE_OK;
}
