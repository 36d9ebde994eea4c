#include "probe_summary.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet would run a cell that begins like a formula, even in quotes. */
static void print_cell(const char *text, FILE *stream)
{
    const char start = text[strspn(text, " ")];
    const bool is_formula = start && strchr("=+-@", start);
    const bool needs_quotes = is_formula || strpbrk(text, "\",;");
    fprintf(stream, "%s%s", needs_quotes ? "\"" : "", is_formula ? "'" : "");
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputs(needs_quotes ? "\"," : ",", stream);
}

static void print_count(int64_t count, int64_t least, char end, FILE *stream)
{
    if (count >= least)
        fprintf(stream, "%" PRId64, count);
    fputc(end, stream);
}

void csv_print(const struct profile *profile, FILE *stream)
{
    fputs("test,host,peer_host,", stream);
    for (int i = 0; i < INDEX_COUNT; i++)
        print_cell(index_keys[i], stream);
    fputs("size,unit,best,median,worst,trials\n", stream);
    for (size_t i = 0; i < profile->count; i++) {
        const struct figure *figure = &profile->figures[i];
        print_cell(figure->test, stream);
        print_cell(host_name(profile, figure->host), stream);
        print_cell(host_name(profile, figure->peer_host), stream);
        for (int k = 0; k < INDEX_COUNT; k++)
            print_count(figure->at[k], 0, ',', stream);
        print_count(figure->size, 1, ',', stream);
        print_cell(figure->unit, stream);
        fprintf(stream, "%.6g,%.6g,%.6g,", figure->best, figure->median, figure->worst);
        print_count(figure->trials, 0, '\n', stream);
    }
}
