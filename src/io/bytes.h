/* Whole reads and writes on file descriptors. They return -1 and set errno on failure. */
#ifndef SLUICE_IO_BYTES_H
#define SLUICE_IO_BYTES_H

#include <stdint.h>

/* Both return the bytes read, which are fewer than asked for only at the end of the file. */
int64_t read_at(int fd, void *buffer, int64_t bytes, int64_t offset);
int64_t read_next(int fd, void *buffer, int64_t bytes);

int write_at(int fd, const void *buffer, int64_t bytes, int64_t offset);

/*
 * Start to read `count` runs of `bytes`, which are `stride` apart, unless they seem to be cached.
 * The disk then works on all at once, and not on one after another.
 */
void read_ahead(int fd, int64_t offset, int64_t bytes, int64_t stride, int64_t count);

/* Close `*fd` unless it is -1, and make it -1. */
void close_if_open(int *fd);

#endif
