#include "output.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

bool is_standard_output(const char *path)
{
    return is_standard_stream(path) || (path && strcmp(path, "/dev/stdout") == 0);
}

sluice_status output_prepare(const struct arguments *arguments, struct request *request)
{
    request->output = arguments->values[OPTION_OUTPUT];
    if (is_standard_stream(request->operands[0]) && is_standard_stream(request->operands[1]))
        return sluice_fail(SLUICE_EINVAL, "only one of A and B can come from standard input");
    return SLUICE_OK;
}

bool is_same_file(const char *output, const char *input)
{
    struct stat a;
    struct stat b;
    const int failed = is_standard_stream(input) ? fstat(STDIN_FILENO, &b) : stat(input, &b);
    return !failed && stat(output, &a) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

sluice_status output_check(const struct session *session, const struct request *request, int kept)
{
    const char *path = request->output;
    if (session->json && is_standard_output(path))
        return sluice_fail(SLUICE_EINVAL, "--json and '-o -' cannot share standard output");
    for (int i = 0; i < kept; i++)
        if (is_same_file(path, request->operands[i])) /* ranks may differ; the save tells all */
            sluice_flow_fail(session->flow, SLUICE_EINVAL, "the result would overwrite %c, %s",
                             'A' + i, path);
    return sluice_matrix_save(session->flow, NULL, path, SLUICE_SAVE_CHECK);
}

sluice_status output_write(struct session *session, const char *path, sluice_data *result,
                           bool is_vector, const struct report *report)
{
    session_phase(session, "Writing", 0);
    const sluice_status status =
        sluice_matrix_save(session->flow, result, path, is_vector ? SLUICE_SAVE_VECTOR : 0);
    FILE *stream = stdout;
    if (is_standard_output(path))
        stream = session->quiet ? NULL : stderr;
    return status ? status : report_print(session, report, stream);
}
