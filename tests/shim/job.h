/* Two ranks that run the same case, and the data that they exchange. */
#ifndef SLUICE_TESTS_SHIM_JOB_H
#define SLUICE_TESTS_SHIM_JOB_H

#include "shim/memory.h"
#include "support/test.h"

#include <mpi.h>

#define assert_mpi(call) assert_int_equal(call, MPI_SUCCESS)
#define assert_class(call, class) assert_int_equal(class_of(call), class)

enum {
    GAP = -7,
    SMALL = 10,   /* ints in a message that MPI sends eagerly */
    LARGE = 20000 /* and in one that waits for its receive */
};

extern struct job {
    MPI_Comm comm; /* it returns its errors, unlike the world */
    int rank, peer;
    bool has_shim;
} job;

void job_open(int thread_level);
int class_of(int code);
int count_of(const MPI_Status *status, MPI_Datatype type);

/* The int at `index` of the message that `rank` sends with `salt`. */
int value_of(int rank, int salt, int index);

/* Every other int of an array in the memory under test. */
struct face {
    int *data;
    int count;
    MPI_Datatype type;
};
#define FACE(face) (face).data, 1, (face).type

struct face face_to_send(int count, int salt);
struct face face_to_receive(int count);
void face_rewrite(struct face *face, int salt);
void face_free(struct face *face);

/* Its first `count` ints are the peer's, and all else is as it was. */
void face_expect(const struct face *face, int count, int salt);

/* The same, and then free it. */
void face_finish(struct face *face, int count, int salt);

/* Send and receive, and free both requests. MPI alone may drop them, so without the shim wait. */
void exchange_and_let_go(const struct face *out, const struct face *in, MPI_Comm comm);

/* Contiguous ints on the host, which no shim touches. */
int *row_to_send(int count, int salt);
void row_expect(const int *row, int count, int salt);

/* SMALL of them, in the memory under test. */
int *row_in_memory(int salt);

/* Each file of cases has a list of them. */
struct cases {
    const struct CMUnitTest *list;
    size_t count;
};
#define CASES(list)                                                                                \
    {                                                                                              \
        list, sizeof(list) / sizeof *(list)                                                        \
    }

extern const struct cases order_cases, request_cases, receive_cases, type_cases, call_cases,
    thread_cases;

#endif
