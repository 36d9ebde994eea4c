/* Does to the command what some builds of OpenBLAS and OpenMP do when they start. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void meddle(void)
{
    if (strcmp(program_invocation_short_name, "sluice") != 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    setenv("MEDDLED", "yes", 1);
}
