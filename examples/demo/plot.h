/* A scatter plot in characters, of x from 0 to 1 and y from -2 to 2. */
#ifndef DEMO_PLOT_H
#define DEMO_PLOT_H

enum { PLOT_WIDTH = 72, PLOT_HEIGHT = 17 };

/* Start from zeros. */
struct plot {
    char cells[PLOT_HEIGHT][PLOT_WIDTH];
};

/* A point outside the frame is left out. */
void plot_point(struct plot *plot, double x, double y, char mark);
void plot_print(const struct plot *plot);

#endif
