/* The linker passes the test program's system calls through here, so that they can fail. */
#ifndef SLUICE_TESTS_DISK_FAULTS_H
#define SLUICE_TESTS_DISK_FAULTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* With all zeros, every folder acts as one on a disk that has strict direct I/O. */
extern struct faults {
    const char *in_ram[2];  /* folders on tmpfs and on ramfs */
    const char *read_only;  /* a folder */
    int64_t free_bytes;     /* 0 for the true figure, and -1 for a file system that gives none */
    int fallocate_error;    /* ENOSPC comes after it has taken half */
    bool refuses_direct;    /* when it is asked for */
    int direct_error;       /* of every direct transfer */
    int transfer_error;     /* of every transfer */
    int64_t most_at_a_time; /* and every other transfer is interrupted */
} faults;

/* What the calls have shown. */
extern struct seen {
    int fd; /* of the last fallocate */
    int fallocates;
    atomic_bool is_direct;
} seen;

#endif
