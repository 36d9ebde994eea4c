#include "files/scipy.h"

#include "support/child.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The timed runs start the interpreter itself, so that the search for it is not in their time. */
static bool find(const char *purpose, struct scipy *out)
{
    static const char finder[] = BENCH_SOURCE "/scripts/python.sh", script[] = SCIPY_SCRIPT;
    const char *const command[] = {
        "sh", "-c", "\"$@\" || [ $? = 77 ]", "sh", finder, BENCH_BUILD, purpose, script, NULL};
    double peak_bytes = 0;
    char *text = child_output(command, &peak_bytes), *rest = text;
    const char *name = strsep(&rest, "\n"), *python = strsep(&rest, "\n");
    const char *modules = strsep(&rest, "\n");
    const bool found = *name != '#' && modules;
    if (found) {
        snprintf(out->name, sizeof out->name, "%s", name);
        snprintf(out->python, sizeof out->python, "%s", python);
        snprintf(out->modules, sizeof out->modules, "PYTHONPATH=%s", modules);
    }
    free(text);
    return found;
}

int scipy_find(bool installed_only, struct scipy out[MAX_SCIPIES])
{
    const int count = find("test", &out[0]);
    return count + (!installed_only && find("newest", &out[count]));
}
