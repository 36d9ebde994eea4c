/* MPI-IO with a buffer. No MPI promises to take GPU memory here, whatever it does in messages. */
#include "collectives/movement.h"
#include "other/guard.h"
#include "versions.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): their arguments are types and names */
/* clang-format off */

/* A read may end early, and a collective one does not say where; so the buffer is loaded first. */
#define READ_BUFFER void *base
#define READ_SIDE SIDE_OF(base, count, type, .is_read = true, .is_written = true)
#define WRITE_BUFFER const void *base
#define WRITE_SIDE SIDE_OF(base, count, type, .is_read = true)

#define AT_OFFSET_PARAMETERS MPI_File file, MPI_Offset offset
#define AT_OFFSET_ARGUMENTS file, offset
#define AT_POINTER_PARAMETERS MPI_File file
#define AT_POINTER_ARGUMENTS file

#define FILE_FIELDS(ACCESS)                                                                        \
    .pattern = FILE_ACCESS, .comm = COMM_FOR_ERRORS, .file = file, .receive = ACCESS##_SIDE

#define STAGED(name, Count, ACCESS, AT)                                                            \
    MOVEMENT(MPI_##name, BLOCKING,                                                                 \
             (AT##_PARAMETERS, ACCESS##_BUFFER, Count count, MPI_Datatype type,                    \
              MPI_Status *status),                                                                 \
             (AT##_ARGUMENTS, it.receive.base, count, type, status), FILE_FIELDS(ACCESS))

#define STAGED_NONBLOCKING(name, Count, ACCESS, AT)                                                \
    MOVEMENT(MPI_##name, NONBLOCKING,                                                              \
             (AT##_PARAMETERS, ACCESS##_BUFFER, Count count, MPI_Datatype type),                   \
             (AT##_ARGUMENTS, it.receive.base, count, type), FILE_FIELDS(ACCESS))

#define REFUSED(name, Count, ACCESS, AT)                                                           \
    GUARDED(name, (AT##_PARAMETERS, ACCESS##_BUFFER, Count count, MPI_Datatype type),              \
            (AT##_ARGUMENTS, base, count, type), is_on_gpu(base, count, type),                     \
            refuse_on_file(call, file, "a split collective cannot take a GPU buffer; use the "     \
                                       "blocking or the nonblocking call"))

#define READ_AND_WRITE(DEFINE, read, write, AT)                                                    \
    DEFINE(File_##read, int, READ, AT)                                                             \
    DEFINE(File_##write, int, WRITE, AT)                                                           \
    SINCE_MPI_4(DEFINE(File_##read##_c, MPI_Count, READ, AT)                                       \
                DEFINE(File_##write##_c, MPI_Count, WRITE, AT))

/* NOLINTEND(bugprone-macro-parentheses) */

READ_AND_WRITE(STAGED, read, write, AT_POINTER)
READ_AND_WRITE(STAGED, read_all, write_all, AT_POINTER)
READ_AND_WRITE(STAGED, read_shared, write_shared, AT_POINTER)
READ_AND_WRITE(STAGED, read_ordered, write_ordered, AT_POINTER)
READ_AND_WRITE(STAGED, read_at, write_at, AT_OFFSET)
READ_AND_WRITE(STAGED, read_at_all, write_at_all, AT_OFFSET)

READ_AND_WRITE(STAGED_NONBLOCKING, iread, iwrite, AT_POINTER)
READ_AND_WRITE(STAGED_NONBLOCKING, iread_all, iwrite_all, AT_POINTER)
READ_AND_WRITE(STAGED_NONBLOCKING, iread_shared, iwrite_shared, AT_POINTER)
READ_AND_WRITE(STAGED_NONBLOCKING, iread_at, iwrite_at, AT_OFFSET)
READ_AND_WRITE(STAGED_NONBLOCKING, iread_at_all, iwrite_at_all, AT_OFFSET)

READ_AND_WRITE(REFUSED, read_all_begin, write_all_begin, AT_POINTER)
READ_AND_WRITE(REFUSED, read_ordered_begin, write_ordered_begin, AT_POINTER)
READ_AND_WRITE(REFUSED, read_at_all_begin, write_at_all_begin, AT_OFFSET)
/* clang-format on */
