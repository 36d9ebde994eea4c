/* The back end of a build without CUDA. */
#include "device/backend.h"

#ifndef SLUICE_HAVE_CUDA

static sluice_status fail_not_built(void)
{
    return sluice_fail(SLUICE_EDEVICE, "this Sluice was built without CUDA");
}

sluice_status backend_survey(struct facts *facts, struct gpu_survey *out)
{
    (void)facts, (void)out;
    return fail_not_built();
}

sluice_status backend_open(int index, struct facts *facts, struct device **out)
{
    (void)index, (void)facts, (void)out;
    return fail_not_built();
}

sluice_status backend_free_bytes(struct device *device, int64_t *out)
{
    (void)device;
    *out = 0;
    return fail_not_built();
}

sluice_status backend_claim(struct device *device, const struct gpu_claim *claim,
                            struct facts *facts)
{
    (void)device, (void)claim, (void)facts;
    return fail_not_built();
}

sluice_status backend_identify(struct device *device, struct gpu_identity *out)
{
    (void)device, (void)out;
    return fail_not_built();
}

void backend_connect(struct device *device, struct device *peer)
{
    (void)device, (void)peer;
}

#endif
