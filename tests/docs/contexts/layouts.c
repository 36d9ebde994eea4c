/* quick: cc $FLAGS THIS $LINK && ./a.out */
#include "../context.h"

int main(void)
{
    enum { nx = 3, ny = 4, nz = 5 };
    double grid[nx * ny * nz], buffer[ny * nz];
    for (int k = 0; k < nx * ny * nz; k++)
        grid[k] = k;
#include "layouts/layouts.statements"
    EXPECT(bytes == sizeof buffer);
    for (int k = 0; k < ny * nz; k++)
        EXPECT(buffer[k] == 1 + k * nx);
}
