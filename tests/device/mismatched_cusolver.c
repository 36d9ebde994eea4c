/* A cuSOLVER that needs a symbol from a later cuBLAS than the one that is installed. */

int cublasOfALaterRelease(void);
int cusolverDnCreate(void);

int cusolverDnCreate(void)
{
    return cublasOfALaterRelease();
}
