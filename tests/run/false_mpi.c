/* As much of an MPI as `sluice run` looks at. */
__attribute__((visibility("default"))) const char *PMPI_Init(void);

const char *PMPI_Init(void)
{
    return "MPII_Init_thread failed";
}
