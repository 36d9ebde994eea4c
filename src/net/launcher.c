#include "net/launcher.h"

#include "base/number.h"
#include "base/status.h"
#include "net/join.h"
#include "net/launch.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *setting, *name, *library;
} flavours[FLAVOURS] = {
    [NO_FLAVOUR] = {"none", NULL, NULL},
    [OPENMPI] = {"openmpi", "Open MPI", "libsluice_mpi_openmpi.so.0"},
    [MPICH] = {"mpich", "MPICH", "libsluice_mpi_mpich.so.0"},
};

/* Look beside libsluice; or, if this code is linked into a program, in the lib folders above it. */
static bool find_nearby(enum flavour flavour, char path[PATH_MAX])
{
    static const char *const folders[] = {"", "/../lib", "/../../lib"};
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(flavours, &info, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    const bool in_program = !object->l_name[0];
    char home[PATH_MAX];
    if (!realpath(in_program ? "/proc/self/exe" : object->l_name, home))
        return false;
    *strrchr(home, '/') = '\0';

    for (int i = 0; i < (in_program ? COUNT_OF(folders) : 1); i++) {
        snprintf(path, PATH_MAX, "%s%s/%s", home, folders[i], flavours[flavour].library);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

/* Global, because MPI's own plugins expect that. MPI is never unloaded. */
static void *load(enum flavour flavour)
{
    char path[PATH_MAX];
    return dlopen(find_nearby(flavour, path) ? path : flavours[flavour].library,
                  RTLD_NOW | RTLD_GLOBAL);
}

/* Every MPI call in the process reaches this one, whatever else is loaded later. */
static enum flavour flavour_in_program(void)
{
    if (!dlsym(RTLD_DEFAULT, "PMPI_Init"))
        return NO_FLAVOUR;
    return dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") ? OPENMPI : MPICH;
}

/* Fills `choices`, the likelier first. All are NO_FLAVOUR if the user has turned MPI off. */
static sluice_status choose(const struct launcher *launcher, enum flavour choices[2])
{
    const char *setting = getenv("SLUICE_MPI");
    choices[1] = NO_FLAVOUR;
    if (setting && *setting) {
        for (choices[0] = NO_FLAVOUR; choices[0] < FLAVOURS; choices[0]++)
            if (strcmp(setting, flavours[choices[0]].setting) == 0)
                return SLUICE_OK;
        return sluice_fail(SLUICE_EINVAL, "SLUICE_MPI must be openmpi, mpich or none, not '%s'",
                           setting);
    }
    choices[0] = flavour_in_program();
    if (!choices[0] && launcher)
        memcpy(choices, launcher->flavours, sizeof launcher->flavours);
    return SLUICE_OK;
}

static sluice_status load_first(const struct launcher *launcher, const enum flavour choices[2],
                                void **library)
{
    *library = load(choices[0]);
    if (*library)
        return SLUICE_OK;
    char cause[MESSAGE_CAPACITY / 2];
    snprintf(cause, sizeof cause, "%s", dlerror());
    *library = choices[1] ? load(choices[1]) : NULL;
    if (*library)
        return SLUICE_OK;
    return sluice_fail(SLUICE_ESYSTEM,
                       "%s started this process, but Sluice cannot load its library for %s (%s): "
                       "install %s and build Sluice again, or %s",
                       launcher->name, flavours[choices[0]].name, cause, flavours[choices[0]].name,
                       launcher->remedy);
}

static sluice_status join_through(void *library, struct net **out)
{
    mpi_join *join = (mpi_join *)dlsym(library, "sluice_private_mpi_join");
    /* If this code is linked into a program, the library reports to another copy of it. */
    const char *(*message)(void) = (const char *(*)(void))dlsym(library, "sluice_error_message");
    if (!join || !message)
        return sluice_fail(SLUICE_ESYSTEM, "libsluice_mpi is damaged: install Sluice again");
    const sluice_status status = join(NET_ABI, out);
    return status ? sluice_fail(status, "%s", message()) : SLUICE_OK;
}

/* Otherwise each task would do the whole job, and all would write the same file. */
static sluice_status refuse_world_of_one(const struct launcher *launcher, struct net **net)
{
    char name[sizeof(*net)->name];
    memcpy(name, (*net)->name, sizeof name);
    (*net)->ops->close(*net, false);
    *net = NULL;
    return sluice_fail(SLUICE_EINVAL,
                       "%s started %ld tasks, but under %s each sees a world of one: %s; or set "
                       "SLUICE_MPI=none if the tasks are meant to be independent",
                       launcher->name, launch_tasks(launcher), name, launcher->remedy);
}

sluice_status launcher_join(struct net **out)
{
    *out = NULL;
    const struct launcher *launcher = launch_recognise();
    enum flavour choices[2];
    sluice_status status = choose(launcher, choices);
    if (status || !launcher || !choices[0] || launch_tasks(launcher) == 1)
        return status;

    void *library = NULL;
    status = load_first(launcher, choices, &library);
    if (!status)
        status = join_through(library, out);
    if (*out && (*out)->ranks == 1 && launch_tasks(launcher) > 1)
        status = refuse_world_of_one(launcher, out);
    return status;
}

const char *launcher_unbind_advice(void)
{
    const struct launcher *launcher = launch_recognise();
    return launcher ? launcher->unbind_advice : NULL;
}

/* It only looks for the files: loading an MPI is slow, and two cannot share a process. */
void launcher_describe(struct facts *facts)
{
    const struct launcher *launcher = launch_recognise();
    facts_add(facts, "mpi", "started by %s", launcher ? launcher->name : "no launcher");

    char path[PATH_MAX];
    const bool open_mpi = find_nearby(OPENMPI, path);
    const bool mpich = find_nearby(MPICH, path);
    if (open_mpi || mpich)
        facts_add(facts, "mpi", "built for %s%s%s", open_mpi ? flavours[OPENMPI].name : "",
                  open_mpi && mpich ? " and " : "", mpich ? flavours[MPICH].name : "");
    else
        facts_add(facts, "mpi", "built without MPI: no libsluice_mpi is beside libsluice");
}
