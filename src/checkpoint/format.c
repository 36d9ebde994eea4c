#include "checkpoint/format.h"

#include "base/status.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const char magic[] = "SLUICECP";

#define SIZE(type) ((int64_t)sizeof(type))

int64_t checksum(int64_t sum, const void *bytes, int64_t count)
{
    return count ? (int64_t)crc32_z((uLong)sum, bytes, (size_t)count) : sum;
}

static int64_t bytes_with(const struct header *header)
{
    return SIZE(struct header) + header->matrices * SIZE(struct matrix_record) +
           header->ranks * SIZE(struct file_record) + round_up(header->state_bytes, SIZE(int64_t)) +
           SIZE(int64_t);
}

static struct manifest manifest_at(struct header *header)
{
    struct matrix_record *matrices = (struct matrix_record *)(header + 1);
    struct file_record *files = (struct file_record *)(matrices + header->matrices);
    return (struct manifest){header, matrices, files, files + header->ranks, bytes_with(header)};
}

sluice_status manifest_create(const struct header *header, struct manifest *out)
{
    struct header *start = calloc(1, (size_t)bytes_with(header));
    if (!start)
        return fail_memory("a checkpoint's manifest");
    *start = *header;
    memcpy(start->magic, magic, sizeof start->magic);
    start->version = FORMAT_VERSION;
    *out = manifest_at(start);
    return SLUICE_OK;
}

void manifest_seal(const struct manifest *manifest)
{
    const int64_t covered = manifest->bytes - SIZE(int64_t);
    const int64_t sum = checksum(0, manifest->header, covered);
    memcpy((char *)manifest->header + covered, &sum, sizeof sum);
}

/* Every version starts with the magic and its number, and ends with the checksum. */
static bool is_sealed(const char *bytes, int64_t count)
{
    int64_t sum = 0;
    if (count < 3 * SIZE(int64_t) || memcmp(bytes, magic, strlen(magic)) != 0)
        return false;
    memcpy(&sum, bytes + count - SIZE(sum), sizeof sum);
    return sum == checksum(0, bytes, count - SIZE(sum));
}

static bool is_within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

static bool header_fits(const struct header *header, int64_t count)
{
    return count >= SIZE(struct header) && is_within(header->number, 1, INT64_MAX / 2) &&
           is_within(header->ranks, 1, INT32_MAX) && is_within(header->matrices, 0, INT32_MAX) &&
           is_within(header->state_bytes, 0, MOST_STATE_BYTES) &&
           is_within(header->method, 0, INT32_MAX) && !header->kernels[KERNELS_CAPACITY - 1] &&
           !header->input[INPUT_CAPACITY - 1] && bytes_with(header) == count;
}

static bool records_are_sound(struct manifest manifest)
{
    bool is_sound = true;
    for (int64_t at = 0; at < manifest.header->matrices; at++)
        is_sound &= manifest.matrices[at].tile_rows > 0 && manifest.matrices[at].tile_cols > 0;
    for (int64_t rank = 0; rank < manifest.header->ranks; rank++)
        is_sound &= is_within(manifest.files[rank].tiles, 0, INT32_MAX) &&
                    is_within(manifest.files[rank].index_at, 0, INT64_MAX / 2);
    return is_sound;
}

sluice_status manifest_parse(void *bytes, int64_t count, struct manifest *out)
{
    struct header *header = bytes;
    if (!is_sealed(bytes, count))
        return sluice_fail(SLUICE_EINPUT, "is damaged: its manifest does not match its checksum");
    if (header->version != FORMAT_VERSION)
        return sluice_fail(SLUICE_EINPUT,
                           "has format version %" PRId64 ", but this release reads version %d",
                           header->version, FORMAT_VERSION);
    if (!header_fits(header, count) || !records_are_sound(manifest_at(header)))
        return sluice_fail(SLUICE_EINPUT, "is damaged: its manifest holds impossible sizes");
    *out = manifest_at(header);
    return SLUICE_OK;
}
