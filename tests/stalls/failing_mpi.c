/* Preloaded into a rank, this makes its MPI refuse every transfer. */

/* An error class in every MPI. The arguments do not matter, so one file serves all. */
enum { SOME_ERROR = 15 };

__attribute__((visibility("default"))) int MPI_Irecv(void);
__attribute__((visibility("default"))) int MPI_Issend(void);

int MPI_Irecv(void)
{
    return SOME_ERROR;
}

int MPI_Issend(void)
{
    return SOME_ERROR;
}
