/* The work of work.h, on a core. */
#ifndef TRANSPORT_CPU_H
#define TRANSPORT_CPU_H

#include "work.h"

void cpu_emit(const struct emit *emit);
void cpu_sweep(const struct sweep *sweep);
void cpu_combine(const struct combine *combine);
void cpu_tally(const struct tally *tally);
void cpu_products(const struct products *products);

/* Half a pack. Where the CPU has no such registers, the compiler uses narrower ones. */
enum { WIDTH = 4 };
typedef double vector __attribute__((vector_size(WIDTH * sizeof(double)), aligned(8), may_alias));

#endif
