#include "trial.h"

#include <dlfcn.h>
#include <stdio.h>

/* Even without the shim, Open MPI crashes if a persistent collective loses its types. */
#ifdef OPEN_MPI
enum { PERSISTENT_NEEDS_TYPES = true };
#else
enum { PERSISTENT_NEEDS_TYPES = false };
#endif

void *native_function(const char *name)
{
    static void *library;
    if (!library) {
        Dl_info info;
        require(dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &info), "MPI is not loaded");
        library = dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    }
    void *function = dlsym(library, name);
    require(function, "MPI lacks %s", name);
    return function;
}

static MPI_Datatype make_type(int kind)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Datatype column = MPI_DATATYPE_NULL;
    switch (kind) {
    case 0:
        return make_vector();
    case 1:
        MPI_Type_contiguous(ELEMENT_INTS, MPI_INT, &type);
        break;
    case 2: /* it transposes */
        MPI_Type_vector(ELEMENT_INTS, 1, MOST_ELEMENTS, MPI_INT, &column);
        MPI_Type_create_resized(column, 0, sizeof(int), &type);
        MPI_Type_free(&column);
        break;
    default:
        MPI_Type_indexed(3, (int[]){1, 3, 2}, (int[]){4, -5, 0}, MPI_INT, &type);
    }
    MPI_Type_commit(&type);
    return type;
}

static void fill(const struct trial *trial, int round)
{
    arena_fill(trial->places[SENT], SENT, round);
    arena_fill(trial->places[RECEIVED], RECEIVED, round);
}

static void free_types(struct trial *trial)
{
    for (int i = 0; i < TYPE_KINDS; i++)
        if (trial->types[i] != MPI_DATATYPE_NULL)
            MPI_Type_free(&trial->types[i]);
}

void trial_finish(struct trial *trial)
{
    if (trial->form != PERSISTENT || !PERSISTENT_NEEDS_TYPES)
        free_types(trial);
    MPI_Datatype heir = MPI_DATATYPE_NULL; /* of a freed handle */
    MPI_Type_vector(2, 1, 5, MPI_CHAR, &heir);
    MPI_Type_commit(&heir);

    if (trial->form == PERSISTENT) {
        for (int round = 1; round >= 0; round--) {
            fill(trial, round);
            assert_mpi(MPI_Start(&trial->request));
            assert_mpi(MPI_Wait(&trial->request, MPI_STATUS_IGNORE));
        }
        assert_mpi(MPI_Request_free(&trial->request));
    } else if (trial->form == NONBLOCKING) {
        for (int is_done = 0; !is_done;)
            assert_mpi(MPI_Test(&trial->request, &is_done, MPI_STATUS_IGNORE));
    }
    MPI_Type_free(&heir);
    free_types(trial);
}

/* On an intercommunicator, the root's group alternates; the first group holds rank 0. */
static void choose_root(struct trial *trial, int variant)
{
    if (!trial->is_inter) {
        trial->root = variant % trial->ranks;
        trial->is_root = trial->root == trial->rank;
        return;
    }
    const bool is_in_its_group = (rig.rank == trial->rank) == (variant % 2 == 0);
    trial->is_root = is_in_its_group && trial->rank == 0;
    trial->root = !is_in_its_group ? 0 : trial->is_root ? MPI_ROOT : MPI_PROC_NULL;
}

static void run(void (*collective)(struct trial *), struct setting setting, int variant,
                enum form form, const enum place places[2])
{
    struct trial trial = {.form = form,
                          .places = {places[SENT], places[RECEIVED]},
                          .comm = setting.comm,
                          .is_in_place = setting.is_in_place,
                          .send = arena(places[SENT], SENT),
                          .receive = arena(places[RECEIVED], RECEIVED)};
    int is_inter = 0;
    MPI_Comm_test_inter(trial.comm, &is_inter);
    MPI_Comm_rank(trial.comm, &trial.rank);
    MPI_Comm_size(trial.comm, &trial.ranks);
    trial.peers = trial.ranks;
    trial.is_inter = is_inter;
    if (is_inter)
        MPI_Comm_remote_size(trial.comm, &trial.peers);
    choose_root(&trial, variant);
    for (int i = 0; i < TYPE_KINDS; i++)
        trial.types[i] = make_type((i + variant + rig.rank) % TYPE_KINDS);
    fill(&trial, 0);
    collective(&trial);
}

/* Even without the shim, these give wrong results or abort in MPICH 4.0. */
static bool can_persist(const char *name)
{
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
    return strcmp(name, "allgather") != 0 && strcmp(name, "gather") != 0 &&
           strcmp(name, "scatter") != 0;
#else
    (void)name;
    return true;
#endif
}

void compare_with_native(const char *name, void (*collective)(struct trial *),
                         struct setting setting)
{
    static const enum place placings[][2] = {{HOST, HOST}, {GPU, GPU}, {GPU, HOST}, {HOST, GPU}};
    const enum form last_form = can_persist(name) ? PERSISTENT : NONBLOCKING;
    for (int variant = 0; variant < TYPE_KINDS; variant++) {
        run(collective, setting, variant, NATIVE, placings[0]);
        const struct snapshot sent = arena_read(HOST, SENT);
        const struct snapshot received = arena_read(HOST, RECEIVED);

        for (enum form form = BLOCKING; form <= last_form; form++) {
            for (int placing = 0; placing < (form == BLOCKING ? 4 : 2); placing++) {
                char what[128];
                snprintf(what, sizeof what, "%s%s, variant %d, form %d, placing %d", name,
                         setting.is_in_place ? " in place" : "", variant, form, placing);
                run(collective, setting, variant, form, placings[placing]);
                assert_arena(placings[placing][SENT], SENT, &sent, what);
                assert_arena(placings[placing][RECEIVED], RECEIVED, &received, what);
            }
        }
    }
}
