/* The measurements of a profile, as `sluice probe show` and `compare` read them. */
#include "fuzz/targets.h"

#include "cli/probe_profile.h"

bool fuzz_report(char *bytes, size_t size)
{
    (void)size;
    struct profile profile;
    const sluice_status status = profile_index_text(bytes, "input", &profile);
    promise(!status || (status == SLUICE_EINPUT && strstr(sluice_error_message(), "input")));
    for (size_t k = 0; !status && k < profile.count; k++) {
        const struct figure *figure = &profile.figures[k];
        promise(figure->host >= 0 && figure->host < profile.host_count);
        promise(figure->peer_host >= -1 && figure->peer_host < profile.host_count);
        promise(figure->size >= 0 && figure->best >= 0 && figure->worst >= 0);
        promise(!strchr(figure->test, '\033') && !strchr(host_name(&profile, figure->host), '\n'));
    }
    profile_release(&profile);
    return !status;
}
