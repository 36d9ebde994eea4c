/* quick: cc $FLAGS THIS $LINK && ./a.out */
#include "../context.h"

static sluice_status axpy_cpu(sluice_task *task, const sluice_tile tiles[], const void *alpha)
{
    *(double *)tiles[1].data += *(const double *)alpha * *(double *)tiles[0].data;
    return SLUICE_OK;
}

int main(void)
{
    static const sluice_kernel axpy = {.name = "axpy", .cpu = axpy_cpu};
    const int pieces = 2;
    const double alpha = 10;
    double xs[] = {1, 2}, ys[] = {3, 4};
    sluice_flow *flow = new_flow();
    sluice_data *x = on_array(flow, xs, pieces, 1, 1), *y = on_array(flow, ys, pieces, 1, 1);
#include "README/sluice.statements"
    EXPECT(!status && ys[0] == 13 && ys[1] == 24);
    return sluice_flow_destroy(flow);
}
