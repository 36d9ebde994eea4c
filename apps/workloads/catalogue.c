#include "workloads/catalogue.h"

#include "workloads/families.h"

#include <stdio.h>
#include <string.h>

enum { SIZES_A_FAMILY = 4, NAME_CAPACITY = sizeof((struct workload *)NULL)->name };

/*
 * The sizes of MILC, NAS MG and specfem3D are those of DDTBench (T. Schneider, R. Gerstenberger and
 * T. Hoefler, 2012). The others are our own.
 */
static const struct {
    const struct family *family;
    int sizes[SIZES_A_FAMILY][MOST_SIZES];
} series[] = {
    {&milc, {{8, 8, 8, 8}, {8, 8, 8, 16}, {8, 16, 16, 16}, {16, 16, 16, 16}}},
    {&nas_mg_x, {{34, 18, 18}, {130, 66, 66}, {258, 130, 130}, {514, 258, 258}}},
    {&nas_mg_y, {{34, 18, 18}, {130, 66, 66}, {258, 130, 130}, {514, 258, 258}}},
    {&nas_mg_z, {{34, 18, 18}, {130, 66, 66}, {258, 130, 130}, {514, 258, 258}}},
    {&specfem_oc, {{3697, 493}, {12857, 877}, {38585, 1897}, {88881, 3225}}},
    {&specfem_cm,
     {{39929, 1225, 1957, 245},
      {152001, 7209, 3801, 801},
      {396849, 22477, 7125, 1729},
      {834917, 51153, 11797, 3009}}},
    {&specfem_mt, {{5600}, {6200}, {6400}, {7600}}},
    {&lammps_atomic, {{4000, 500}, {64000, 4000}}},
    {&lammps_full, {{4000, 500}, {64000, 4000}}},
    {&wrf_x, {{26, 35, 26}, {86, 65, 86}}},
    {&wrf_y, {{26, 35, 26}, {86, 65, 86}}},
    {&fft, {{48}, {256}, {1024}}},
};

enum { ENTRIES = sizeof series / sizeof *series * SIZES_A_FAMILY };

static const int *sizes_of(int entry)
{
    return series[entry / SIZES_A_FAMILY].sizes[entry % SIZES_A_FAMILY];
}

static void write_name(int entry, char name[NAME_CAPACITY])
{
    snprintf(name, NAME_CAPACITY, "%s/%d", series[entry / SIZES_A_FAMILY].family->name,
             entry % SIZES_A_FAMILY + 1);
}

int catalogue_find(const char *text, int first)
{
    for (int entry = first; entry < ENTRIES; entry++) {
        char name[NAME_CAPACITY];
        write_name(entry, name);
        if (sizes_of(entry)[0] && strcasestr(name, text))
            return entry;
    }
    return -1;
}

sluice_status catalogue_create(int entry, struct workload *out)
{
    const sluice_status status =
        workload_create(series[entry / SIZES_A_FAMILY].family, sizes_of(entry), out);
    write_name(entry, out->name);
    return status;
}
