/* MPI_Isendrecv_replace with a type that the shim begins to pack in that very call. */
#include "support/test.h"

#include <mpi.h>

enum { INTS = 20000, CHURNED_TYPES = 64, USES_LEFT_TO_MPI = 3, OUTGOING = 1, INCOMING = 2 };

static int items[2 * INTS];
static int row[INTS];

static MPI_Datatype type_used(int times)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(INTS, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    for (int i = 0; i < times; i++)
        MPI_Pack(items, 1, type, row, sizeof row, &(int){0}, MPI_COMM_SELF);
    return type;
}

static void the_old_data_is_sent_although_the_new_arrives_first(void **state)
{
    (void)state;
    for (int i = 0; i < CHURNED_TYPES; i++) {
        MPI_Datatype churned = type_used(1);
        MPI_Type_free(&churned);
    }
    MPI_Datatype type = type_used(USES_LEFT_TO_MPI - 1);
    for (int i = 0; i < INTS; i++) {
        items[2 * i] = i;
        row[i] = -i;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isendrecv_replace(items, 1, type, 0, OUTGOING, 0, INCOMING, MPI_COMM_SELF, &request);
    MPI_Send(row, INTS, MPI_INT, 0, INCOMING, MPI_COMM_SELF);
    MPI_Request_get_status(request, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Recv(row, INTS, MPI_INT, 0, OUTGOING, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < INTS; i++) {
        assert_int_equal(row[i], i);
        assert_int_equal(items[2 * i], -i);
    }
    MPI_Type_free(&type);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_old_data_is_sent_although_the_new_arrives_first)};
    MPI_Init(NULL, NULL);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    MPI_Finalize();
    return failures;
}
