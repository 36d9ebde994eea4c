/* <sluice/packer.h> in a build without CUDA. */
#include <sluice/packer.h>

#include <stddef.h>

#ifndef SLUICE_HAVE_CUDA

static sluice_status fail_not_built(void)
{
    return sluice_fail(SLUICE_EDEVICE, "a packer needs CUDA, and this Sluice was built without it");
}

int sluice_gpu_of(const void *address)
{
    (void)address;
    return -1;
}

sluice_status sluice_packer_create(int gpu, sluice_packer **out)
{
    (void)gpu;
    if (out)
        *out = NULL;
    return fail_not_built();
}

void sluice_packer_destroy(sluice_packer *packer)
{
    (void)packer;
}

sluice_status sluice_packer_pack(sluice_packer *packer, sluice_items from, int64_t first,
                                 int64_t bytes, void *packed, void *stream, sluice_ticket *ticket)
{
    return sluice_packer_unpack(packer, from, first, bytes, packed, stream, ticket);
}

sluice_status sluice_packer_unpack(sluice_packer *packer, sluice_items to, int64_t first,
                                   int64_t bytes, const void *packed, void *stream,
                                   sluice_ticket *ticket)
{
    (void)packer, (void)to, (void)first, (void)bytes, (void)packed, (void)stream, (void)ticket;
    return fail_not_built();
}

sluice_status sluice_packer_flush(sluice_packer *packer)
{
    (void)packer;
    return fail_not_built();
}

sluice_status sluice_packer_test(sluice_packer *packer, sluice_ticket ticket, bool *is_finished)
{
    (void)packer, (void)ticket, (void)is_finished;
    return fail_not_built();
}

sluice_status sluice_packer_wait(sluice_packer *packer, sluice_ticket ticket)
{
    (void)packer, (void)ticket;
    return fail_not_built();
}

sluice_status sluice_packer_borrow(sluice_packer *packer, sluice_buffer_place place, int64_t bytes,
                                   void **out)
{
    (void)packer, (void)place, (void)bytes, (void)out;
    return fail_not_built();
}

void sluice_packer_give_back(sluice_packer *packer, void *buffer)
{
    (void)packer, (void)buffer;
}

int64_t sluice_packer_launches(const sluice_packer *packer)
{
    (void)packer;
    return 0;
}

#endif
