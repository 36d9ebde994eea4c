/* The streaming example in the hardest case to overlap: its kernel takes as long as each copy. */
#include "gpu/streaming.h"
#include "paced/model.h"

int main(int argc, char **argv)
{
    const struct options options = streaming_options(argc, argv);
    model_open(MODEL_LINK_GBS);
    return streaming_compare(&options, "modelled stream", 1.1, false);
}
