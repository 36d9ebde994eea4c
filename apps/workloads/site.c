#include "workloads/site.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static sluice_status fail_memory(const struct site *site)
{
    return sluice_fail(SLUICE_ENOMEM, "no memory for the %" PRId64 " bytes of %s", site->bytes,
                       site->workload->name);
}

static sluice_status copy_all(const struct site *site, char *to, const char *from)
{
    if (!site->packer)
        return SLUICE_OK;
    sluice_layout *all = NULL;
    sluice_ticket ticket = 0;
    sluice_status status = sluice_layout_bytes(site->bytes, &all);
    if (!status)
        status = sluice_packer_pack(site->packer, sluice_items_at(from, 1, all), 0, site->bytes, to,
                                    NULL, &ticket);
    if (!status)
        status = sluice_packer_wait(site->packer, ticket);
    sluice_layout_destroy(all);
    return status;
}

static sluice_status borrow(const struct site *site, sluice_buffer_place place, char **out)
{
    void *buffer = NULL;
    const sluice_status status = sluice_packer_borrow(site->packer, place, site->bytes, &buffer);
    *out = buffer;
    return status;
}

static sluice_status allocate_on_gpu(struct site *site)
{
    sluice_status status = borrow(site, SLUICE_ON_GPU, &site->data);
    if (!status)
        status = borrow(site, SLUICE_PINNED, &site->mirror);
    if (status)
        return status;
    memset(site->mirror, 0, (size_t)site->bytes);
    return copy_all(site, site->data, site->mirror);
}

/* A mapping has the same alignment in every run, and takes no memory for pages of gaps. */
static sluice_status allocate_on_host(struct site *site)
{
    void *pages =
        mmap(NULL, (size_t)site->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return fail_memory(site);
    site->data = site->mirror = pages;
    return SLUICE_OK;
}

sluice_status site_create(const struct workload *workload, sluice_packer *packer,
                          enum site_form form, int messages, struct site *out)
{
    *out =
        (struct site){.workload = workload, .packer = packer, .form = form, .messages = messages};
    out->bytes = (form == PACKED ? workload->packed_bytes : workload->array_bytes) +
                 (messages - 1) * site_pitch(out);
    out->scratch = malloc((size_t)workload->packed_bytes);
    if (!out->scratch)
        return fail_memory(out);
    return packer ? allocate_on_gpu(out) : allocate_on_host(out);
}

void site_destroy(struct site *site)
{
    if (site->packer) {
        sluice_packer_give_back(site->packer, site->data);
        sluice_packer_give_back(site->packer, site->mirror);
    } else if (site->data) {
        munmap(site->data, (size_t)site->bytes);
    }
    free(site->scratch);
}

static char *mirrored(const struct site *site, int message)
{
    return site->mirror + (site_message(site, message) - site->data);
}

/* All words of a message differ, from each other and from their namesakes in other messages. */
static uint32_t word_of(int rank, int message, int64_t index)
{
    return ((uint32_t)index + 1) * 0x9e3779b1U + ((uint32_t)rank * MESSAGES + (uint32_t)message);
}

static void write_mirror(const struct site *site, int rank)
{
    const struct workload *workload = site->workload;
    const int64_t count = workload->packed_bytes / (int64_t)sizeof(uint32_t);
    for (int message = 0; message < site->messages; message++) {
        uint32_t *words = (void *)(site->form == PACKED ? mirrored(site, message) : site->scratch);
        for (int64_t i = 0; i < count; i++)
            words[i] = rank == ZEROS ? 0 : word_of(rank, message, i);
        if (site->form == IN_ARRAY)
            workload->family->loops->unpack(workload, mirrored(site, message), site->scratch);
    }
}

sluice_status site_write(const struct site *site, int rank)
{
    write_mirror(site, rank);
    return copy_all(site, site->data, site->mirror);
}

static sluice_status check_message(const struct site *site, int message, int sender,
                                   const char *suspect)
{
    const struct workload *workload = site->workload;
    const int64_t count = workload->packed_bytes / (int64_t)sizeof(uint32_t);
    const uint32_t *words =
        (void *)(site->form == PACKED ? mirrored(site, message) : site->scratch);
    if (site->form == IN_ARRAY)
        workload->family->loops->pack(workload, mirrored(site, message), site->scratch);
    for (int64_t i = 0; i < count; i++)
        if (words[i] != word_of(sender, message, i))
            return sluice_fail(SLUICE_ESYSTEM, "%s is wrong: in %s, word %" PRId64 " of message %d",
                               suspect, workload->name, i + 1, message + 1);
    return SLUICE_OK;
}

sluice_status site_check(const struct site *site, const int senders[], const char *suspect)
{
    sluice_status status = copy_all(site, site->mirror, site->data);
    for (int message = 0; !status && message < site->messages; message++)
        status = check_message(site, message, senders[message], suspect);
    return status;
}

sluice_status site_check_gaps(const struct site *site)
{
    const sluice_status status = copy_all(site, site->mirror, site->data);
    if (status)
        return status;
    write_mirror(site, ZEROS);
    if (site->mirror[0] || memcmp(site->mirror, site->mirror + 1, (size_t)site->bytes - 1) != 0)
        return sluice_fail(SLUICE_ESYSTEM, "a gap of %s was written", site->workload->name);
    return SLUICE_OK;
}
