#include "support/meter.h"

#include "support/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double status_bytes(const char *key)
{
    FILE *status = fopen("/proc/self/status", "r");
    double kibibytes = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtod(line + strlen(key), NULL);
    if (status)
        fclose(status);
    if (!(kibibytes > 0))
        die("/proc/self/status has no %s", key);
    return 1024 * kibibytes;
}

/* Where the kernel refuses, an earlier peak can only make the figure too large. */
static void forget_peak(void)
{
    FILE *control = fopen("/proc/self/clear_refs", "w");
    if (control) {
        fputs("5", control);
        fclose(control);
    }
}

double timer_start(struct memory_meter *meter)
{
    if (meter) {
        forget_peak();
        meter->before = status_bytes("VmRSS:");
    }
    return now();
}

double timer_stop(struct memory_meter *meter, double start)
{
    const double seconds = now() - start;
    if (meter) {
        meter->extra_bytes = meter->kept + status_bytes("VmHWM:") - meter->before;
        meter->kept += status_bytes("VmRSS:") - meter->before;
    }
    return seconds;
}
