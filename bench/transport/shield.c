#include "transport/shield.h"

#include "support/ours.h"
#include "support/program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUPS = 8, CUBE_MULTIPLE = 8 };
static const double scattering_ratio = 0.9;

struct shield shield_fixed(int64_t side)
{
    return (struct shield){{side, side, side}, GROUPS, 8, 16, MODE_FIXED};
}

/* The axes take turns at doubling or halving, so the grid stays near a cube. */
struct shield shield_streamed(int64_t side, double multiple)
{
    if (side % 4)
        die("the size must be a multiple of 4");
    struct shield shield = {{side, side, side}, GROUPS, 16, 32, MODE_TIME};
    const int doublings = ilogb(multiple / CUBE_MULTIPLE);
    for (int i = 0; i < doublings; i++)
        shield.cells[i % AXES] *= 2;
    for (int i = 0; i < -doublings; i++)
        shield.cells[AXES - 1 - i % AXES] /= 2;
    return shield;
}

int64_t shield_budget(int64_t side)
{
    const struct shield cube = shield_streamed(side, CUBE_MULTIPLE);
    return shield_angular_bytes(&cube) / CUBE_MULTIPLE;
}

int64_t shield_angular_bytes(const struct shield *shield)
{
    const double bytes = (double)shield->cells[0] * (double)shield->cells[1] *
                         (double)shield->cells[2] * shield->groups * shield->polar *
                         shield->azimuthal * sizeof(double);
    if (bytes > 0x1p56)
        die("an angular flux of %.1e bytes is too large for any machine", bytes);
    return (int64_t)bytes;
}

/* The list first, first + step, and so on. */
static void write_list(FILE *out, const char *key, int groups, double first, double step)
{
    fprintf(out, "\"%s\": [", key);
    for (int g = 0; g < groups; g++)
        fprintf(out, "%s%.17g", g ? ", " : "", first + g * step);
    fputs("]", out);
}

/* Half of what scatters stays in its group, and the rest goes to all groups alike. */
static void write_material(FILE *out, const char *name, int groups, double total, double source)
{
    const double step = total / groups;
    fprintf(out, "\"%s\": {", name);
    write_list(out, "total", groups, total, step);
    fputs(", ", out);
    write_list(out, "source", groups, source, -source / groups);
    fputs(", \"scatter\": [", out);
    for (int g = 0; g < groups; g++) {
        const double half = scattering_ratio * (total + g * step) / 2;
        for (int h = 0; h < groups; h++)
            fprintf(out, "%s%.17g", h ? ", " : "[", half / groups + (g == h ? half : 0));
        fputs(g + 1 < groups ? "], " : "]]}", out);
    }
}

/* A cell is 1 cm wide. */
static void write_problem(FILE *out, const struct shield *shield)
{
    const double x = (double)shield->cells[0], y = (double)shield->cells[1],
                 z = (double)shield->cells[2];
    fprintf(out, "{\"grid\": {\"size\": [%.0f, %.0f, %.0f], \"cells\": [%.0f, %.0f, %.0f]}, ", x, y,
            z, x, y, z);
    fputs("\"materials\": {", out);
    write_material(out, "shield", shield->groups, 0.25, 0);
    fputs(", ", out);
    write_material(out, "core", shield->groups, 0.5, 1);
    fprintf(out,
            "}, \"regions\": [{\"material\": \"shield\", \"box\": [0, %.0f, 0, %.0f, 0, %.0f]}, "
            "{\"material\": \"core\", \"box\": [0, %.0f, %.0f, %.0f, %.0f, %.0f]}], ",
            x, y, z, ceil(x / 2), floor(y / 4), ceil(y / 2), floor(z / 4), ceil(3 * z / 4));
    if (shield->mode == MODE_TIME) {
        fputs("\"mode\": \"time\", \"time\": {\"steps\": 1, \"dt\": 1, ", out);
        write_list(out, "speed", shield->groups, 1, 0.5);
        fputs("}, ", out);
    }
    fprintf(out, "\"angles\": {\"polar\": %d, \"azimuthal\": %d}}", shield->polar,
            shield->azimuthal);
}

struct problem *shield_problem(const struct shield *shield)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out)
        write_problem(out, shield);
    if (!out || fclose(out) != 0)
        die("no memory for the text of the problem");
    struct problem *problem = NULL;
    check(problem_parse(text, "the shield", &problem));
    free(text);
    return problem;
}
