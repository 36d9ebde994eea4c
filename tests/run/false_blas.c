/* As much of a BLAS or a ScaLAPACK as `sluice run` looks at: one ROUTINE, and its MESSAGE. */
__attribute__((visibility("default"))) const char *ROUTINE(void);

const char *ROUTINE(void)
{
    return MESSAGE;
}
