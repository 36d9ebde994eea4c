/* A program that starts MPI itself, and hands Sluice its communicator. */
#include <sluice/mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    sluice_flow *flow = NULL;
    if (sluice_flow_create_mpi(MPI_COMM_WORLD, NULL, &flow)) {
        fprintf(stderr, "%s\n", sluice_error_message());
        return 1;
    }
    if (sluice_flow_rank(flow) == 0)
        printf("ranks = %d\n", sluice_flow_ranks(flow));
    const sluice_status status = sluice_flow_destroy(flow);
    MPI_Finalize();
    return status ? 1 : 0;
}
