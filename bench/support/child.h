/* Runs that need a process of their own. */
#ifndef BENCH_CHILD_H
#define BENCH_CHILD_H

/* In the child: report a number under `key`. */
void child_report(const char *key, double figure);

/*
 * Run a command, a NULL-terminated list, and collect what it reports under `key`; its other output
 * is dropped. Ends the program unless the command succeeds and reports exactly `count` figures.
 */
void child_run(const char *const command[], const char *key, double figures[], int count);

/*
 * Run a command that must succeed and print something, and return its standard output. Free it.
 * Its peak of resident memory is no less than this program's.
 */
char *child_output(const char *const command[], double *peak_bytes);

#endif
