/*
 * Names a kind of node, whatever part of it a job may use. Every flow asks, so it reads only what
 * the kernel has at hand, and wakes no GPU.
 */
#include "machine/profile.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

enum { NAME_CAPACITY = 72 };

static void read_line(const char *path, char out[NAME_CAPACITY])
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(out, NAME_CAPACITY, file))
        out[0] = '\0';
    out[strcspn(out, "\n")] = '\0';
    if (file)
        fclose(file);
}

static void name_cpu(char out[NAME_CAPACITY])
{
#if defined(__x86_64__)
    unsigned brand[13] = {0};
    for (size_t i = 0; i < 3; i++)
        __cpuid(0x80000002 + i, brand[4 * i], brand[4 * i + 1], brand[4 * i + 2], brand[4 * i + 3]);
    const char *text = (const char *)brand;
    snprintf(out, NAME_CAPACITY, "%s", text + strspn(text, " "));
#else
    read_line("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", out);
#endif
    for (size_t end = strlen(out); end > 0 && !isgraph((unsigned char)out[end - 1]); end--)
        out[end - 1] = '\0';
    struct utsname system;
    if (!out[0] && uname(&system) == 0)
        snprintf(out, NAME_CAPACITY, "%s", system.machine);
}

/* Like nodes report a little less than they have, each its own amount. So: 2, 3, 4, 6, 8, 12... */
static double installed_gibibytes(void)
{
    const double seen = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / 0x1p30;
    const double power = exp2(ceil(log2(fmax(seen, 1))));
    return seen <= 0.75 * power && power > 2 ? 0.75 * power : power;
}

/* The greatest PCI device number among the GPUs. A container may hide how many there are. */
static void name_gpu(char out[NAME_CAPACITY])
{
    out[0] = '\0';
    DIR *folder = opendir("/proc/driver/nvidia/gpus");
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        char path[PATH_MAX], model[NAME_CAPACITY];
        snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/device", entry->d_name);
        read_line(path, model);
        if (strcmp(model, out) > 0)
            memcpy(out, model, NAME_CAPACITY);
    }
    closedir(folder);
}

void profile_fingerprint(char out[256])
{
    char cpu[NAME_CAPACITY], gpu[NAME_CAPACITY];
    name_cpu(cpu);
    name_gpu(gpu);
    snprintf(out, 256, "%s, %ld CPUs, %.0f GiB%s%s", cpu, sysconf(_SC_NPROCESSORS_CONF),
             installed_gibibytes(), gpu[0] ? ", NVIDIA device " : "", gpu);
}
