/*
 * Reading a profile would bring a JSON library into the program, where it may clash with another.
 * So `sluice run` reads it, and passes the threshold on as SLUICE_FUSION_BYTES.
 */
#include "machine/profile_cache.h"

int64_t fusion_bytes_of_process(void)
{
    return USUAL_FUSION_BYTES;
}
