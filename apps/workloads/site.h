/* Memory for some messages of a workload, on the host or a GPU, whose contents can be checked. */
#ifndef WORKLOADS_SITE_H
#define WORKLOADS_SITE_H

#include "workloads/workload.h"

#include <sluice/packer.h>

enum site_form { IN_ARRAY, PACKED };

struct site {
    const struct workload *workload;
    sluice_packer *packer; /* that of its GPU, or NULL on the host */
    enum site_form form;
    int messages;
    int64_t bytes;
    char *data;
    char *mirror;  /* `data` itself on the host, and else a pinned copy */
    char *scratch; /* for one packed message */
};

/* It starts as zeros. Destroy it after a failure too. */
sluice_status site_create(const struct workload *workload, sluice_packer *packer,
                          enum site_form form, int messages, struct site *out);
void site_destroy(struct site *site);

/* The bytes from one message to the next. */
static inline int64_t site_pitch(const struct site *site)
{
    return site->form == PACKED ? site->workload->packed_bytes : site->workload->pitch;
}

static inline char *site_message(const struct site *site, int message)
{
    return site->data + (site->form == PACKED ? 0 : site->workload->origin) +
           message * site_pitch(site);
}

static inline sluice_items site_items(const struct site *site, int message)
{
    return sluice_items_at(site_message(site, message), 1, site->workload->layout);
}

/* Give the messages the contents that `rank` sends, or zeros. The hand-written loop does it. */
enum { ZEROS = -1 };
sluice_status site_write(const struct site *site, int rank);

/* Fail, blaming `suspect`, unless each message is what its sender wrote. */
sluice_status site_check(const struct site *site, const int senders[], const char *suspect);

/* Fail if anything has written between the messages' bytes. It clears the messages. */
sluice_status site_check_gaps(const struct site *site);

#endif
