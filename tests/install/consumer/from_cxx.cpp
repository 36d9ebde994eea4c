// The headers, and their macros, in a C++ program.
#include <cstdio>
#include <sluice/sluice.h>

static sluice_status store(sluice_task *, const sluice_tile tiles[], const void *value)
{
    *static_cast<double *>(tiles[0].data) = *static_cast<const double *>(value);
    return SLUICE_OK;
}

int main()
{
    const double given = 42;
    double seen = 0;
    sluice_kernel kernel = {};
    kernel.name = "store";
    kernel.cpu = store;
    sluice_matrix_spec spec = {};
    spec.type = SLUICE_F64;
    spec.rows = spec.cols = 1;
    spec.array = &seen;

    sluice_flow *flow = nullptr;
    sluice_data *scalar = nullptr;
    if (sluice_flow_create(nullptr, &flow) || sluice_matrix_create(flow, &spec, &scalar))
        return 1;
    sluice_submit(flow, &kernel, SLUICE_WRITE(scalar, 0, 0), SLUICE_VALUE(given), SLUICE_COST(1.0));
    const sluice_status status = sluice_flow_destroy(flow);
    std::printf("the kernel saw %g\n", seen);
    return status ? 1 : 0;
}
