/*
 * guest SPARE_MIB: a program that traps floating-point faults, binds its main thread as
 * OMP_PROC_BIND does, and may map only so much more. A call of ScaLAPACK must respect all three.
 */
#include <dirent.h>
#include <fenv.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_exit(int keeps_mpi);
void pdgetrf_(const int *m, const int *n, double *a, const int *ia, const int *ja,
              const int descriptor[], int pivots[], int *info);

static int checks;

static void expect(bool holds, const char *what)
{
    checks++;
    if (!holds)
        printf("FAILED: %s\n", what);
}

static int cpus_of(pid_t thread)
{
    cpu_set_t cpus = {0};
    sched_getaffinity(thread, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus);
}

/* All threads, or those that may run on several CPUs. */
static int count_threads(int least_cpus)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return 0;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        count +=
            *entry->d_name != '.' && cpus_of((pid_t)strtol(entry->d_name, NULL, 10)) >= least_cpus;
    closedir(folder);
    return count;
}

static void limit_addresses(size_t spare)
{
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    expect(file && fgets(pages, sizeof pages, file), "the size of the process");
    if (file)
        fclose(file);
    const rlim_t limit = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + spare;
    expect(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0, "setting the limit");
}

/* The logarithm of a zero pivot would trap. */
static void factor_zeros(int context)
{
    enum { N = 20 };
    static double A[N * N];
    const int descriptor[] = {1, context, N, N, 2, 2, 0, 0, N};
    int pivots[2 * N];
    int info = 0;
    pdgetrf_(&(int){N}, &(int){N}, A, &(int){1}, &(int){1}, descriptor, pivots, &info);
    expect(info == 1, "info");
}

int main(int argc, char *argv[])
{
    const size_t spare = strtoul(argv[argc - 1], NULL, 10) << 20;
    int rank = 0;
    int ranks = 0;
    int context = 0;
    Cblacs_pinfo(&rank, &ranks);
    Cblacs_get(-1, 0, &context);
    Cblacs_gridinit(&context, "Row", 1, ranks);

    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    const int unbound = count_threads(2); /* MPI's own */
    const int bound = count_threads(1) - unbound;
    limit_addresses(spare);
    feenableexcept(FE_DIVBYZERO | FE_INVALID);
    const int traps = fegetexcept();

    factor_zeros(context);
    expect(fegetexcept() == traps, "the traps");
    expect(cpus_of(0) == 1, "the caller's binding");
    expect(!unbound || count_threads(1) - count_threads(2) == bound, "the workers' binding");
    expect(mmap(NULL, spare / 3, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED,
           "the program's addresses");
    printf("checks %d\n", checks);
    Cblacs_exit(0);
    return 0;
}
