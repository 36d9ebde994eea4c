#include "rig.h"

#include <stdio.h>
#include <unistd.h>

struct rig rig;

static struct snapshot on_host[2];
static int *on_gpu[2];

#if HAVE_DOUBLE
#include "cuda_double/control.h"

#include <cuda.h>

static int *pinned;

static void start_gpu(void)
{
    CUcontext context = NULL;
    CUdeviceptr memory = 0;
    assert_false(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
                 cuMemHostAlloc((void **)&pinned, sizeof(struct snapshot), 0));
    for (int role = SENT; role <= RECEIVED; role++) {
        assert_false(cuMemAlloc(&memory, sizeof(struct snapshot)));
        on_gpu[role] = (int *)memory;
    }
    rig.has_gpu = true;
}

static void upload(int *to, const struct snapshot *from)
{
    memcpy(pinned, from, sizeof *from);
    assert_false(cuMemcpyHtoDAsync((CUdeviceptr)to, pinned, sizeof *from, NULL) ||
                 cuStreamSynchronize(NULL));
}

static void download(struct snapshot *to, const int *from)
{
    assert_false(cuMemcpyDtoHAsync(pinned, (CUdeviceptr)from, sizeof *to, NULL) ||
                 cuStreamSynchronize(NULL));
    memcpy(to, pinned, sizeof *to);
}

int64_t gpu_launches(void)
{
    return cuda_double_counts().launches;
}
#else
#define start_gpu() ((void)0)
#define upload(to, from) abort()
#define download(to, from) abort()

int64_t gpu_launches(void)
{
    return 0;
}
#endif

void rig_start(bool uses_gpu)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rig.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rig.ranks);
    if (uses_gpu)
        start_gpu();
}

static bool is_on_gpu(enum place place)
{
    return place == GPU && rig.has_gpu;
}

int *arena(enum place place, enum role role)
{
    return (is_on_gpu(place) ? on_gpu[role] : on_host[role].values) + ARENA_INTS / 2;
}

int arena_value(int rank, enum role role, int round, int i)
{
    return ((rank * 2 + (int)role) * 2 + round + 1) * 10000 + i;
}

struct snapshot arena_filled(enum role role, int round)
{
    struct snapshot filled;
    for (int i = 0; i < ARENA_INTS; i++)
        filled.values[i] = arena_value(rig.rank, role, round, i - ARENA_INTS / 2);
    return filled;
}

static void arena_write(enum place place, enum role role, const struct snapshot *values)
{
    if (is_on_gpu(place))
        upload(on_gpu[role], values);
    else
        on_host[role] = *values;
}

void arena_fill(enum place place, enum role role, int round)
{
    const struct snapshot filled = arena_filled(role, round);
    arena_write(place, role, &filled);
}

void arena_refill_from(enum place place, enum role role, int first)
{
    struct snapshot values = arena_read(place, role);
    for (int i = first; i < ARENA_INTS / 2; i++)
        middle(&values)[i] = arena_value(rig.rank, role, 0, i);
    arena_write(place, role, &values);
}

struct snapshot arena_read(enum place place, enum role role)
{
    struct snapshot found = on_host[role];
    if (is_on_gpu(place))
        download(&found, on_gpu[role]);
    return found;
}

void assert_arena(enum place place, enum role role, const struct snapshot *expected,
                  const char *what)
{
    const struct snapshot found = arena_read(place, role);
    for (int i = 0; i < ARENA_INTS; i++) {
        if (found.values[i] == expected->values[i])
            continue;
        fprintf(stderr, "%s: on rank %d, int %d of the %s array is %d, not %d\n", what, rig.rank,
                i - ARENA_INTS / 2, role == SENT ? "sent" : "received", found.values[i],
                expected->values[i]);
        fail();
    }
}

MPI_Datatype make_vector(void)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(3, 2, 3, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static FILE *heard;
static int saved_stderr;

void begin_listening(void)
{
    heard = tmpfile();
    require(heard, "no temporary file");
    saved_stderr = dup(STDERR_FILENO);
    dup2(fileno(heard), STDERR_FILENO);
}

void assert_heard(int code, const char *text)
{
    char line[512] = "";
    dup2(saved_stderr, STDERR_FILENO);
    close(saved_stderr);
    rewind(heard);
    if (!fgets(line, sizeof line, heard))
        line[0] = '\0';
    fclose(heard);
    assert_contains(line, text);
    assert_int_not_equal(code, MPI_SUCCESS);
}
