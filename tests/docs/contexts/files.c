/* quick: cc $FLAGS THIS $LINK && ./a.out && [ "$(tail -n 1 b.txt)" = 99 ] */
#include "../context.h"

#include "files/from-c.definitions"

int main(void)
{
    sluice_flow *flow = new_flow();
    EXPECT(convert(flow, "b.npy", "b.txt") == SLUICE_OK);
    return sluice_flow_destroy(flow);
}
