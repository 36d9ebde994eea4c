/* sluice multiply */
#include "command.h"
#include "output.h"
#include "product.h"

static sluice_status prepare(const struct arguments *arguments, struct request *request)
{
    if (!request->operands[1] || !arguments->values[OPTION_OUTPUT])
        return sluice_fail(SLUICE_EINVAL, "multiply needs two matrices and an output, as in "
                                          "'sluice multiply A.npy B.npy -o C.npy'");
    return output_prepare(arguments, request);
}

static sluice_status match_shapes(struct session *session, struct product *product)
{
    const struct source a = product->a;
    const int64_t depth = a.is_vector ? a.rows : a.cols;
    sources_pair(session, &a, &product->b, depth);
    const struct source b = product->b;
    if (a.is_vector && a.rows == b.rows) {
        /* It is a row, as in NumPy. The result is to be a vector too, so it is B^T a. */
        *product = (struct product){.a = b, .b = a, .op = SLUICE_TRANSPOSE};
        return SLUICE_OK;
    }
    if (!a.is_vector && a.cols == b.rows)
        return SLUICE_OK;
    return sluice_fail(SLUICE_EINPUT,
                       "B must have as many rows as A has %s, but %s is " SHAPE " and %s is " SHAPE
                       "%s",
                       a.is_vector ? "elements" : "columns", a.name, a.rows, a.cols, b.name, b.rows,
                       b.cols, source_misfit(&b, depth));
}

/* The shapes as the user gave them: a row times a matrix. */
static struct report report_for_user(const struct product *product)
{
    struct report report = product->report;
    if (product->op == SLUICE_TRANSPOSE) {
        report.rows = product->report.b_cols;
        report.b_cols = product->report.rows;
    }
    return report;
}

static sluice_status run(struct session *session, const struct request *request)
{
    struct product product = {0};
    sluice_status status = output_check(session, request, 2);
    if (!status)
        status = source_open(session->flow, request->operands[0], &product.a);
    if (!status)
        status = source_open(session->flow, request->operands[1], &product.b);
    if (!status)
        status = match_shapes(session, &product);
    if (!status)
        status = product_create(session, &product);
    if (!status)
        status = product_compute(session, &product, &product.report.measurement);
    if (!status)
        status = product_check(session, &product);
    const struct report report = report_for_user(&product);
    if (!status)
        status =
            output_write(session, request->output, product.result, product.b.is_vector, &report);
    return product_destroy(session, &product, status);
}

const struct command multiply_command = {
    .name = "multiply",
    .synopsis = "multiply A B -o C",
    .summary = "compute C = A B",
    .details = "Compute C = A B, and check it with a random vector. C is complex if A or B is,\n"
               "and in single precision only if both are. A one-dimensional array is a column\n"
               "on the right and a row on the left, and gives a one-dimensional C.\n\n"
               "The files are as for 'sluice solve'. C must not be the file of A or B.\n\n"
               "Examples:\n"
               "  sluice multiply A.npy B.npy -o C.npy\n"
               "  mpirun -n 4 sluice multiply A.mtx x.csv -o b.csv --host-memory 2G\n",
    .options = OPTION_BIT(OPTION_OUTPUT),
    .most_operands = 2,
    .operands_are_files = true,
    .prepare = prepare,
    .run = run,
};
