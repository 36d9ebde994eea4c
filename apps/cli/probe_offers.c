#include "probe_offers.h"

#include "child.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECONDS_TO_ANSWER = 30 };

static void add(struct offers *offers, const char *kind, const char *name, const char *format, ...)
    SLUICE_PRINTF(4, 5);

static void add(struct offers *offers, const char *kind, const char *name, const char *format, ...)
{
    if (offers->count == MOST_OFFERS)
        return;
    struct offer *offer = &offers->each[offers->count++];
    snprintf(offer->name, sizeof offer->name, "%s%s", kind, name);
    va_list args;
    va_start(args, format);
    vsnprintf(offer->settings, sizeof offer->settings, format, args);
    va_end(args);
}

/* What one of the MPI's tools prints, or NULL. Free it. The one beside the launcher goes first. */
static char *ask(const char *launcher, const char *tool, const char *option)
{
    char beside[PATH_MAX];
    snprintf(beside, sizeof beside, "%.*s%s", (int)(basename(launcher) - launcher), launcher, tool);
    struct child child;
    if (child_run((char *[]){beside, (char *)option, NULL}, SECONDS_TO_ANSWER, &child))
        child_run((char *[]){(char *)tool, (char *)option, NULL}, SECONDS_TO_ANSWER, &child);
    return child.output;
}

static void add_open_mpi_part(struct offers *offers, const char *framework, const char *name,
                              const char *shared)
{
    static const char btl[] = "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self";
    if (strcmp(framework, "btl") == 0 && strcmp(name, "self") != 0)
        add(offers, "", name, "%s,%s", btl, name);
    if (strcmp(framework, "btl") == 0 && strcmp(name, "tcp") == 0)
        add(offers, shared, "+tcp", "%s,%s,tcp", btl, shared);
    if (strcmp(framework, "mtl") == 0)
        add(offers, "cm/", name, "OMPI_MCA_pml=cm OMPI_MCA_mtl=%s", name);
    /* Unless it is told so, Open MPI uses UCX only on certain adapters. */
    if (strcmp(framework, "pml") == 0 && strcmp(name, "ucx") == 0)
        add(offers, "", name,
            "OMPI_MCA_pml=ucx OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any");
}

/* Each part has a line such as "mca:btl:tcp:version:"component:4.1.4"". */
static void add_open_mpi(struct offers *offers, const char *launcher)
{
    char *answer = ask(launcher, "ompi_info", "--parsable");
    const char *shared = answer && strstr(answer, "mca:btl:vader:") ? "vader" : "sm";
    char *rest = NULL;
    for (char *line = answer ? strtok_r(answer, "\n", &rest) : NULL; line;
         line = strtok_r(NULL, "\n", &rest)) {
        char framework[8], name[32];
        if (sscanf(line, "mca:%7[a-z]:%31[a-z0-9_]", framework, name) == 2 &&
            strstr(line, "component:"))
            add_open_mpi_part(offers, framework, name, shared);
    }
    free(answer);
    if (offers->count == 1) { /* every build has these */
        add_open_mpi_part(offers, "btl", "vader", "vader");
        add_open_mpi_part(offers, "btl", "tcp", "vader");
    }
}

/* MPICH is built for one device. Its own shared memory serves a node, unless that is turned off. */
static void add_mpich(struct offers *offers, const char *launcher, bool is_intel)
{
    static const char *const providers[] = {"tcp", "verbs", "psm2", "psm3", "cxi", "efa", "mlx"};
    char *answer = is_intel ? NULL : ask(launcher, "mpichversion", "--device");
    if (answer && strstr(answer, "ch4:ucx")) {
        add(offers, "ucx/", "sm", "UCX_TLS=self,sm");
        add(offers, "ucx/", "tcp", "UCX_TLS=self,tcp MPIR_CVAR_NOLOCAL=1");
        add(offers, "ucx/", "sm+tcp", "UCX_TLS=self,sm,tcp");
        add(offers, "ucx/", "ib", "UCX_TLS=self,ib MPIR_CVAR_NOLOCAL=1");
    } else if (answer && strstr(answer, "ch3")) {
        add(offers, "", "network", "MPIR_CVAR_NOLOCAL=1");
    } else {
        for (size_t i = 0; i < sizeof providers / sizeof *providers; i++)
            add(offers, "ofi/", providers[i], "FI_PROVIDER=%s %s", providers[i],
                is_intel ? "I_MPI_FABRICS=ofi" : "MPIR_CVAR_NOLOCAL=1");
    }
    free(answer);
}

sluice_status offers_list(const char *launcher, const struct mpi_abi *mpi, struct offers *out)
{
    struct child child;
    const sluice_status status =
        child_run((char *[]){(char *)launcher, "--version", NULL}, SECONDS_TO_ANSWER, &child);
    if (status)
        return sluice_fail(status, "%s; install an MPI, or name its launcher with --launcher",
                           sluice_error_message());
    *out = (struct offers){.mpi = mpi, .count = 1, .each = {{.name = "default"}}};
    const bool is_intel = strstr(child.output, "Intel(R) MPI");
    if (strstr(child.output, "Open MPI") || strstr(child.output, "OpenRTE"))
        out->mpi = &mpi_abis[OPEN_MPI];
    else if (is_intel || strstr(child.output, "HYDRA"))
        out->mpi = &mpi_abis[MPICH];
    free(child.output);

    if (!out->mpi)
        return sluice_fail(SLUICE_EINVAL,
                           "'%s' does not say which MPI it starts: set SLUICE_MPI to openmpi or "
                           "mpich",
                           launcher);
    if (mpi && out->mpi != mpi)
        return sluice_fail(SLUICE_EINVAL,
                           "'%s' belongs to %s, but the program uses %s: name that MPI's launcher "
                           "with --launcher",
                           launcher, out->mpi->name, mpi->name);
    if (out->mpi == &mpi_abis[OPEN_MPI])
        add_open_mpi(out, launcher);
    else
        add_mpich(out, launcher, is_intel);
    return SLUICE_OK;
}
