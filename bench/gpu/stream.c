/* The streaming example on a GPU, where the link takes far longer than the arithmetic. */
#include "gpu/nvidia.h"
#include "gpu/streaming.h"
#include "support/table.h"

int main(int argc, char **argv)
{
    const struct options options = streaming_options(argc, argv);
    const char *missing = nvidia_open();
    if (missing) {
        table_note("gpu stream: unmeasured: %s", missing);
        return EXIT_UNMEASURED;
    }
    note_gpu("gpu stream");
    return streaming_compare(&options, "gpu stream", 0, true);
}
