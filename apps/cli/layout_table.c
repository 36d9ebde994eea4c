#include "layout_table.h"

#include "print.h"

#include "workloads/catalogue.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const double run_seconds = 3e-3;
enum { LEAST_WIDTH = 9 };

sluice_status time_trials(struct trial trials[], int count, int64_t repeat, double seconds[])
{
    sluice_status status = SLUICE_OK;
    for (int i = 0; i < count; i++) {
        seconds[i] = INFINITY;
        if (!status)
            status = trial_calibrate(&trials[i], run_seconds);
    }
    for (int64_t run = 0; !status && run < repeat * count; run++) {
        double taken = 0;
        status = trial_run(&trials[run % count], &taken);
        seconds[run % count] = fmin(seconds[run % count], taken);
    }
    return status;
}

/* Whether the table has a row for any layout whose name holds `text`. */
static sluice_status check_name(bool exchanges, const char *text)
{
    if (catalogue_find(text, 0) < 0)
        return sluice_fail(SLUICE_EINVAL, "no layout has '%s' in its name, as NAS_MG_x/2 has 'mg'",
                           text);
    for (int i = catalogue_find(text, 0); i >= 0; i = catalogue_find(text, i + 1)) {
        struct workload workload;
        const sluice_status status = catalogue_create(i, &workload);
        const bool has_row = !exchanges || workload_suits_exchange(&workload);
        workload_destroy(&workload);
        if (status || has_row)
            return status;
    }
    return sluice_fail(SLUICE_EINVAL, "'%s' is too large to be exchanged %d times over", text,
                       MESSAGES);
}

sluice_status layout_table_prepare(bool exchanges, const struct arguments *arguments,
                                   struct request *request)
{
    if (!request->operands[0])
        request->operands[0] = "";
    setenv("SLUICE_GPU_MEMORY", "64M", 0); /* the flow gets no task, and the packers need room */
    const sluice_status status = command_take_repeat(arguments, request);
    return status ? status : check_name(exchanges, request->operands[0]);
}

static int width_of(const char *key)
{
    const int length = (int)strlen(key);
    return length > LEAST_WIDTH ? length : LEAST_WIDTH;
}

static int column_count(const struct layout_table *table, int gpu)
{
    int count = table->host_keys;
    while (gpu >= 0 && count < MOST_FIGURES && table->keys[count])
        count++;
    return count;
}

static void print_header(const struct layout_table *table, int columns)
{
    printf("%-16s %8s %9s", "layout", "blocks", "bytes");
    for (int i = 0; i < columns; i++)
        printf("  %*s", width_of(table->keys[i]), table->keys[i]);
    puts("");
}

static sluice_status print_row(const struct layout_table *table, int columns,
                               const struct workload *workload, const double figures[])
{
    printf("%-16s %8" PRId64 " %9" PRId64, workload->name, workload->blocks,
           workload->packed_bytes);
    for (int i = 0; i < columns; i++) {
        if (isnan(figures[i]))
            printf("  %*s", width_of(table->keys[i]), "-");
        else
            printf("  %*.2f", width_of(table->keys[i]), figures[i]);
    }
    puts("");
    return flush_results();
}

static sluice_status append_row(const struct layout_table *table, const struct workload *workload,
                                const double figures[], json_t *rows)
{
    json_t *row = json_pack("{s:s, s:s, s:I, s:I}", "name", workload->name, "parameters",
                            workload->parameters, "blocks", (json_int_t)workload->blocks,
                            "packed_bytes", (json_int_t)workload->packed_bytes);
    int failed = 0;
    for (int i = 0; i < MOST_FIGURES; i++)
        if (!isnan(figures[i]))
            failed |= json_object_set_new(row, table->keys[i], number_or_null(figures[i]));
    failed |= json_array_append_new(rows, row);
    return failed ? sluice_fail(SLUICE_ENOMEM, "no memory for the results") : SLUICE_OK;
}

/* Each layout gets its own packer, as one keeps the buffers that it has lent. */
static sluice_status measure_row(const struct layout_table *table, const struct workload *workload,
                                 int64_t repeat, int gpu, double figures[MOST_FIGURES])
{
    for (int i = 0; i < MOST_FIGURES; i++)
        figures[i] = NAN;
    sluice_status status = table->measure(workload, NULL, repeat, figures);
    if (status || gpu < 0 || !workload_suits_exchange(workload))
        return status;
    sluice_packer *packer = NULL;
    status = sluice_packer_create(gpu, &packer);
    if (!status)
        status = table->measure(workload, packer, repeat, figures + table->host_keys);
    sluice_packer_destroy(packer);
    return status;
}

static sluice_status run_row(const struct layout_table *table, const struct session *session,
                             const struct workload *workload, int64_t repeat, int gpu, json_t *rows)
{
    if (table->exchanges && !workload_suits_exchange(workload))
        return SLUICE_OK;
    double figures[MOST_FIGURES];
    const sluice_status status = measure_row(table, workload, repeat, gpu, figures);
    if (status || !session->speaks)
        return status;
    return session->json ? append_row(table, workload, figures, rows)
                         : print_row(table, column_count(table, gpu), workload, figures);
}

sluice_status layout_table_run(const struct layout_table *table, const struct session *session,
                               const struct request *request, int gpu)
{
    if (session->speaks && !session->json) {
        print_workers(session, stdout);
        print_header(table, column_count(table, gpu));
    }
    const char *text = request->operands[0];
    json_t *rows = json_array();
    sluice_status status = SLUICE_OK;
    for (int i = catalogue_find(text, 0); !status && i >= 0; i = catalogue_find(text, i + 1)) {
        struct workload workload;
        status = catalogue_create(i, &workload);
        if (!status)
            status = run_row(table, session, &workload, request->repeat, gpu, rows);
        workload_destroy(&workload);
    }
    if (!status && session->speaks && session->json)
        status = print_object(session, json_pack("{s:O}", "layouts", rows), stdout);
    json_decref(rows);
    return status;
}
