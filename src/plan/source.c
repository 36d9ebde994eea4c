#include "plan/source.h"

#include "base/number.h"
#include "machine/profile_cache.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name, *text;
} shipped[] = {
#include "embedded/profiles.inc"
};

static const char *shipped_text(const char *name)
{
    for (int i = 0; i < COUNT_OF(shipped); i++) {
        const size_t length = strlen(shipped[i].name);
        if (strncmp(name, shipped[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, ".json") == 0))
            return shipped[i].text;
    }
    return NULL;
}

static sluice_status fail_with_choices(const char *fault)
{
    char names[128] = "";
    for (int i = 0; i < COUNT_OF(shipped); i++) {
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", shipped[i].name);
    }
    return sluice_fail(SLUICE_EINPUT, "%s; a plan takes a profile's file, or a shipped one: %s",
                       fault, names);
}

static sluice_status read_kept(struct profile *out)
{
    struct facts warnings = {0};
    char path[PATH_MAX];
    sluice_status status = profile_look_up("", &warnings, out, path);
    if (!out->core.count)
        status = fail_with_choices(
            warnings.count ? warnings.items[0].text
                           : "this machine has no profile; run 'sluice probe' to measure it");
    facts_free(&warnings);
    return status;
}

sluice_status profile_to_plan_on(const char *setting, struct profile *out)
{
    if (!*setting)
        return read_kept(out);
    if (strcmp(setting, "none") == 0)
        return fail_with_choices("the profile is none");
    const bool exists = access(setting, F_OK) == 0;
    if (!exists && shipped_text(setting))
        return profile_parse(shipped_text(setting), out);
    const sluice_status status = profile_read(setting, out);
    return status && !exists ? fail_with_choices(sluice_error_message()) : status;
}
