/* A checkpoint's manifest. The input lacks its checksum, which no fuzzer would guess. */
#include "fuzz/targets.h"

#include "checkpoint/format.h"

bool fuzz_manifest(char *bytes, size_t size)
{
    const int64_t sum = checksum(0, bytes, (int64_t)size);
    char *sealed = malloc(size + sizeof sum);
    promise(sealed);
    memcpy(sealed, bytes, size);
    memcpy(sealed + size, &sum, sizeof sum);

    struct manifest manifest;
    const sluice_status status = manifest_parse(sealed, (int64_t)(size + sizeof sum), &manifest);
    promise(!status || status == SLUICE_EINPUT);
    if (!status) {
        const struct header *header = manifest.header;
        promise((char *)manifest.state + header->state_bytes <= sealed + size);
        promise(memchr(header->input, '\0', sizeof header->input));
        promise(memchr(header->kernels, '\0', sizeof header->kernels));
        for (int64_t k = 0; k < header->matrices; k++)
            promise(manifest.matrices[k].tile_rows > 0 && manifest.matrices[k].tile_cols > 0);
        for (int64_t k = 0; k < header->ranks; k++)
            promise(manifest.files[k].tiles >= 0 && manifest.files[k].index_at >= 0);
    }
    free(sealed);
    return !status;
}
