#include "flux_file_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const bool is_little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

static void frame_npy(const struct problem *problem, struct flux_frame *frame, FILE *head)
{
    enum { TEXT_BYTES = 118 }; /* the doubles then start at a multiple of 64 */
    static const unsigned char start[] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, TEXT_BYTES, 0};
    char text[TEXT_BYTES];
    snprintf(text, sizeof text,
             "{'descr': '%cf8', 'fortran_order': False, 'shape': (%d, %" PRId64 ", %" PRId64
             ", %" PRId64 "), }",
             is_little_endian ? '<' : '>', problem->groups, problem->cells[2], problem->cells[1],
             problem->cells[0]);
    fwrite(start, 1, sizeof start, head);
    fprintf(head, "%-*s\n", TEXT_BYTES - 1, text);
    frame->tail = "";
}

static void frame_vti(const struct problem *problem, struct flux_frame *frame, FILE *head)
{
    frame->count_bytes = sizeof(uint64_t);
    frame->tail = "\n  </AppendedData>\n</VTKFile>\n";
    const int64_t *cells = problem->cells;
    char extent[64];
    snprintf(extent, sizeof extent, "0 %" PRId64 " 0 %" PRId64 " 0 %" PRId64, cells[0], cells[1],
             cells[2]);
    fprintf(head,
            "<?xml version=\"1.0\"?>\n"
            "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%sEndian\" "
            "header_type=\"UInt64\">\n"
            "  <ImageData WholeExtent=\"%s\" Origin=\"0 0 0\" Spacing=\"%.17g %.17g %.17g\">\n"
            "    <Piece Extent=\"%s\">\n"
            "      <CellData Scalars=\"flux_0\">\n",
            is_little_endian ? "Little" : "Big", extent, problem->size[0] / (double)cells[0],
            problem->size[1] / (double)cells[1], problem->size[2] / (double)cells[2], extent);
    for (int g = 0; g < problem->groups; g++)
        fprintf(head,
                "        <DataArray type=\"Float64\" Name=\"flux_%d\" format=\"appended\" "
                "offset=\"%" PRId64 "\"/>\n",
                g, g * ((int64_t)frame->count_bytes + frame->group_bytes));
    fputs("      </CellData>\n    </Piece>\n  </ImageData>\n  <AppendedData encoding=\"raw\">\n_",
          head);
}

sluice_status flux_frame_create(const char *path, const struct problem *problem,
                                struct flux_frame *out)
{
    *out =
        (struct flux_frame){.group_bytes = problem_cell_count(problem) * (int64_t)sizeof(double)};
    const char *ending = strrchr(path, '.');
    const bool is_npy = ending && strcasecmp(ending, ".npy") == 0;
    if (!is_npy && !(ending && strcasecmp(ending, ".vti") == 0))
        return sluice_fail(SLUICE_EINVAL,
                           "cannot tell the format of '%s': end the name in .npy or .vti", path);
    FILE *head = open_memstream(&out->head, &out->head_bytes);
    if (head) {
        (is_npy ? frame_npy : frame_vti)(problem, out, head);
        const bool failed = ferror(head);
        if (fclose(head) == 0 && !failed)
            return SLUICE_OK;
    }
    return sluice_fail(SLUICE_ENOMEM, "no memory to write %s", path);
}
