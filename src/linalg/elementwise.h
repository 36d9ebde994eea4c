/* block_add() and block_set() of update.h, for operands. B is not conjugated. */
#ifndef SLUICE_LINALG_ELEMENTWISE_H
#define SLUICE_LINALG_ELEMENTWISE_H

#include "linalg/operand.h"

void operand_add(sluice_part part, double _Complex alpha, struct operand A, double _Complex beta,
                 struct operand B);
void operand_set(sluice_part part, double _Complex alpha, double _Complex beta, struct operand B);

#endif
