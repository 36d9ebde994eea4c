/* Stand-ins, by MPI's profiling interface, for the calls that move data or make objects. */
#ifndef SLUICE_TESTS_FAULTS_FAILING_MPI_H
#define SLUICE_TESTS_FAULTS_FAILING_MPI_H

/* The buffer of a collective that has started and was never seen to end, or NULL. It forgets it. */
void *take_unfinished_collective(void);

#endif
