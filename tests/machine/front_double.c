/* What marks a library as the LAPACK shim's front. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void dgemm_(void)
{
}

void sluice_shim_find(void)
{
}
