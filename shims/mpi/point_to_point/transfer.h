/*
 * Sends and receives of classified messages. Each of these calls closes its message or hands it to
 * a request, and returns an MPI error code.
 */
#ifndef SHIM_TRANSFER_H
#define SHIM_TRANSFER_H

#include "request.h"

/* The form of MPI_Isend and MPI_Send_init, in any mode. */
typedef int post_send(const void *buf, int count, MPI_Datatype type, int dest, int tag,
                      MPI_Comm comm, MPI_Request *request);

/* Make a persistent request that is inactive. */
int transfer_prepare_send(struct message *message, post_send *prepare, struct request **out);

/* Start or defer an inactive send, after message_pack(). */
int transfer_start_send(struct request *send);

/* Begin a send: by `post` if it can go now, and by `prepare` if it is deferred. */
int transfer_send(struct message *message, post_send *post, post_send *prepare,
                  struct request **out);

/* Post a receive, which is matched by its envelope unless `matched` is not NULL. */
int transfer_receive(struct message *message, MPI_Message *matched, struct request **out);

int transfer_prepare_receive(struct message *message, struct request **out);

/* Give the program a request that was made with this outcome, and count the call. */
int transfer_publish(int code, struct request *request, MPI_Request *handle);
int transfer_publish_persistent(int code, struct request *request, MPI_Request *handle);

#endif
