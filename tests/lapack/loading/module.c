/* A caller of dgemm in C, without lengths, whose integers have the type INTEGER. */
#include <stdint.h>

void dgemm_(const char *, const char *, const INTEGER *, const INTEGER *, const INTEGER *,
            const double *, const double *, const INTEGER *, const double *, const INTEGER *,
            const double *, double *, const INTEGER *);

__attribute__((visibility("default"))) int ENTRY(void);

/* Returns 0 if the product is right. */
int ENTRY(void)
{
    const INTEGER two = 2;
    const double A[] = {1, 2, 3, 4};
    double C[4] = {0};
    dgemm_("N", "N", &two, &two, &two, &(double){1}, A, &two, A, &two, &(double){0}, C, &two);
    return !(C[0] == 7 && C[1] == 10 && C[2] == 15 && C[3] == 22);
}
