#include "other/guard.h"

#include "buffer.h"

bool is_on_gpu(const void *base, MPI_Count count, MPI_Datatype type)
{
    struct buffer buffer;
    if (buffer_classify(base, count, type, &buffer) == ROUTE_NATIVE)
        return false;
    const bool is_there = buffer_is_beyond_cpu(&buffer);
    buffer_close(&buffer);
    return is_there;
}

int refuse_on_file(struct call *call, MPI_File file, const char *why)
{
    const int code = shim_complain(call, why);
    REAL(File_call_errhandler)(file, code);
    return code;
}

int refuse_on_window(struct call *call, MPI_Win win, const char *why)
{
    const int code = shim_complain(call, why);
    REAL(Win_call_errhandler)(win, code);
    return code;
}
