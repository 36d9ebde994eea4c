/*
 * bench_peak COMMAND...: run a command and report its peak resident memory, mapped pages included.
 *
 * It is a program of its own so that mpirun can start one for each rank, and because a child's
 * peak starts from its parent's.
 */
#include "support/child.h"
#include "support/program.h"

#include <sys/resource.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        die("usage: bench_peak COMMAND [ARGUMENT...]");
    child_run((const char *const *)argv + 1, "peak", NULL, 0);
    struct rusage usage;
    if (getrusage(RUSAGE_CHILDREN, &usage) != 0)
        die("cannot read the command's use of resources");
    child_report("peak", 1024 * (double)usage.ru_maxrss);
    return 0;
}
