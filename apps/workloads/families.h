/* The shapes of the applications' messages. */
#ifndef WORKLOADS_FAMILIES_H
#define WORKLOADS_FAMILIES_H

#include "workloads/workload.h"

enum { SU3_FLOATS = 6 };
/* The arrays of one double an atom, which follow that of the positions. */
enum { LAMMPS_ATOMIC_SCALARS = 3, LAMMPS_FULL_SCALARS = 5 };
/* The fields of one level come first. */
enum { WRF_SURFACE_FIELDS = 4, WRF_FIELDS = 7, WRF_HALO = 3 };

extern const struct family milc, nas_mg_x, nas_mg_y, nas_mg_z, specfem_oc, specfem_cm, specfem_mt,
    lammps_atomic, lammps_full, wrf_x, wrf_y, fft;

extern const struct loops milc_loops, nas_mg_x_loops, nas_mg_y_loops, nas_mg_z_loops,
    specfem_oc_loops, specfem_cm_loops, specfem_mt_loops, lammps_atomic_loops, lammps_full_loops,
    wrf_x_loops, wrf_y_loops, fft_loops;

#endif
