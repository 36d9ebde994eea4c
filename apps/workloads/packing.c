#include "workloads/packing.h"

sluice_status packing_open(const struct workload *workload, sluice_packer *packer, int messages,
                           struct packing *out)
{
    *out = (struct packing){0};
    sluice_status status = site_create(workload, packer, IN_ARRAY, messages, &out->array);
    if (!status)
        status = site_create(workload, packer, PACKED, messages, &out->packed);
    return status ? status : site_create(workload, packer, PACKED, messages, &out->copy);
}

sluice_status packing_close(struct packing *packing, sluice_status status)
{
    if (!status)
        status = site_check_gaps(&packing->array);
    site_destroy(&packing->copy);
    site_destroy(&packing->packed);
    site_destroy(&packing->array);
    return status;
}

struct trial packing_trial(const struct packing *packing, enum direction direction,
                           const char *name, trial_step *step)
{
    return (struct trial){.name = name,
                          .step = step,
                          .from = direction == PACK ? &packing->array : &packing->packed,
                          .to = direction == PACK ? &packing->packed : &packing->array};
}

sluice_status step_by_sluice(const struct trial *trial)
{
    const int64_t bytes = trial->from->workload->packed_bytes;
    if (trial_unpacks(trial))
        return sluice_unpack(site_items(trial->to, 0), 0, bytes, trial->from->data);
    return sluice_pack(site_items(trial->from, 0), 0, bytes, trial->to->data);
}

sluice_status step_by_hand(const struct trial *trial)
{
    const struct workload *workload = trial->from->workload;
    if (trial_unpacks(trial))
        workload->family->loops->unpack(workload, site_message(trial->to, 0), trial->from->data);
    else
        workload->family->loops->pack(workload, site_message(trial->from, 0), trial->to->data);
    return SLUICE_OK;
}

static sluice_status request(const struct trial *trial, int message, sluice_ticket *ticket)
{
    const struct site *from = trial->from, *to = trial->to;
    const int64_t bytes = from->workload->packed_bytes;
    if (trial_unpacks(trial))
        return sluice_packer_unpack(from->packer, site_items(to, message), 0, bytes,
                                    site_message(from, message), NULL, ticket);
    return sluice_packer_pack(from->packer, site_items(from, message), 0, bytes,
                              site_message(to, message), NULL, ticket);
}

static sluice_status serve(const struct trial *trial, int first, int count)
{
    sluice_ticket tickets[MESSAGES] = {0};
    sluice_status status = SLUICE_OK;
    for (int i = 0; !status && i < count; i++)
        status = request(trial, first + i, &tickets[i]);
    for (int i = 0; !status && i < count; i++)
        status = sluice_packer_wait(trial->from->packer, tickets[i]);
    return status;
}

sluice_status step_fused(const struct trial *trial)
{
    return serve(trial, 0, trial->from->messages);
}

sluice_status step_separately(const struct trial *trial)
{
    sluice_status status = SLUICE_OK;
    for (int message = 0; !status && message < trial->from->messages; message++)
        status = serve(trial, message, 1);
    return status;
}
