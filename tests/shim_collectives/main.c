/* usage: test_shim_calls shim|bare, for a rank with the shim preloaded or one without it. */
#include "cases.h"
#include "rig.h"

int main(int argc, char **argv)
{
    rig_start(argc > 1 && strcmp(argv[1], "shim") == 0);
    const int failures = test_collectives() + test_other_calls();
    MPI_Finalize();
    return failures != 0;
}
