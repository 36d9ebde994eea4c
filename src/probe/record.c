/* One rank's figures, skips and faults. */
#include "probe/probe.h"

#include "base/status.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

json_t *probe_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    char plain[MESSAGE_CAPACITY];
    snprintf(plain, sizeof plain, "%s", text);
    for (char *letter = plain; *letter; letter++)
        if (*letter & 0x80)
            *letter = '?';
    return json_string(plain);
}

static json_t *index_or_none(int from_one)
{
    return from_one ? json_integer(from_one - 1) : NULL;
}

static json_t *entry_for(const struct probe *probe, const struct subject *subject)
{
    return json_pack("{s:s, s:o, s:i, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*}", "test",
                     subject->test, "host", probe_text(probe->host), "rank",
                     sluice_flow_rank(probe->flow), "gpu", index_or_none(subject->gpu), "peer_gpu",
                     index_or_none(subject->peer_gpu), "numa", index_or_none(subject->numa),
                     "peer_numa", index_or_none(subject->peer_numa), "peer_host",
                     subject->peer_host ? probe_text(subject->peer_host) : NULL, "peer_rank",
                     index_or_none(subject->peer_rank), "size",
                     subject->size ? json_integer(subject->size) : NULL);
}

/* It takes both objects, either of which may be NULL for lack of memory. */
static void add(struct probe *probe, json_t *list, json_t *entry, json_t *more)
{
    probe->has_lost_some |= json_object_update(entry, more) != 0;
    probe->has_lost_some |= json_array_append_new(list, entry) != 0;
    json_decref(more);
}

void probe_record(struct probe *probe, struct subject subject, enum unit unit, struct spread spread)
{
    static const char *const units[] = {
        [SECONDS] = "s",          [BYTES_A_SECOND] = "B/s", [FLOPS] = "flop/s",
        [SHARE] = "share",        [ORDER] = "order",        [OPERATIONS_A_SECOND] = "op/s",
        [FLOPS_A_BYTE] = "flop/B"};
    if (!isfinite(spread.best + spread.median + spread.worst)) {
        probe_skip(probe, subject.test, "it took less time than the clock can tell");
        return;
    }
    add(probe, probe->figures, entry_for(probe, &subject),
        json_pack("{s:s, s:f, s:f, s:f, s:i}", "unit", units[unit], "best", spread.best, "median",
                  spread.median, "worst", spread.worst, "trials", spread.trials));
}

void probe_skip(struct probe *probe, const char *test, const char *format, ...)
{
    char why[MESSAGE_CAPACITY];
    va_list args;
    va_start(args, format);
    vsnprintf(why, sizeof why, format, args);
    va_end(args);
    add(probe, probe->skipped,
        json_pack("{s:s, s:o}", "test", test, "host", probe_text(probe->host)),
        json_pack("{s:o}", "why", probe_text(why)));
}

void probe_fault(struct probe *probe, struct subject subject, const char *format, ...)
{
    char text[MESSAGE_CAPACITY];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    add(probe, probe->faults, entry_for(probe, &subject),
        json_pack("{s:o}", "text", probe_text(text)));
}

void probe_absorb(struct probe *probe, struct subject subject, sluice_status status)
{
    if (status == SLUICE_ENOMEM)
        probe_skip(probe, subject.test, "%s", sluice_error_message());
    else if (status)
        probe_fault(probe, subject, "%s", sluice_error_message());
}

void probe_skip_gpus(struct probe *probe, const char *test)
{
    const char *topic = NULL;
    const char *fact = NULL;
    for (int i = 0; (fact = sluice_flow_fact(probe->flow, i, &topic)); i++)
        if (strcmp(topic, "gpu") == 0)
            break;
    const char *plain = "none: ";
    if (fact && strncmp(fact, plain, strlen(plain)) == 0)
        fact += strlen(plain);
    probe_skip(probe, test, "no GPU%s%s", fact ? ": " : "", fact ? fact : "");
}
