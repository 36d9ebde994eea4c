/* The builds of SciPy that scripts/python.sh has. */
#ifndef BENCH_FILES_SCIPY_H
#define BENCH_FILES_SCIPY_H

#include <limits.h>
#include <stdbool.h>

#define SCIPY_SCRIPT BENCH_SOURCE "/bench/files/solve.py"

enum { MAX_SCIPIES = 2 };

struct scipy {
    char name[32];
    char python[PATH_MAX];
    char modules[PATH_MAX + 16]; /* as PYTHONPATH=... */
};

/* The installed one and, unless `installed_only`, the newest from PyPI. Returns how many. */
int scipy_find(bool installed_only, struct scipy out[MAX_SCIPIES]);

#endif
