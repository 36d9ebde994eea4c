/* MPI without a launcher. */
#ifndef BENCH_LAYOUTS_WORLD_H
#define BENCH_LAYOUTS_WORLD_H

/* MPI_Init for a world of one, which starts no daemon and opens no network. */
void start_world_of_one(void);

#endif
