#include "plot.h"

#include <math.h>
#include <stdio.h>

static const double top = 2;
static const double row_height = 4.0 / (PLOT_HEIGHT - 1);

void plot_point(struct plot *plot, double x, double y, char mark)
{
    const double row = round((top - y) / row_height);
    const double column = floor(x * PLOT_WIDTH);
    if (row >= 0 && row < PLOT_HEIGHT && column >= 0 && column < PLOT_WIDTH)
        plot->cells[(int)row][(int)column] = mark;
}

void plot_print(const struct plot *plot)
{
    for (int row = 0; row < PLOT_HEIGHT; row++) {
        if (row % 4 == 0)
            printf("  %2.0f |", top - row * row_height);
        else
            printf("     |");
        for (int column = 0; column < PLOT_WIDTH; column++)
            putchar(plot->cells[row][column] ? plot->cells[row][column] : ' ');
        putchar('\n');
    }
}
