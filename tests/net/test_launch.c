/* Launchers are told apart by their variables. No case here loads an MPI. */
#include "base/number.h"
#include "net/launch.h"
#include "net/launcher.h"
#include "support/test.h"

#define BATCH "SLURM_JOB_ID=7", "SLURM_NTASKS=8", "SLURM_PROCID=0", "SLURM_NNODES=2"
#define STEP BATCH, "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=2"

enum { MOST_VARIABLES = 12 };

static void set_environment(char *const variables[])
{
    clearenv();
    for (int i = 0; variables[i]; i++)
        putenv(variables[i]);
}

static void launchers_are_recognised(void **state)
{
    (void)state;
    static const struct {
        char *variables[MOST_VARIABLES];
        const char *name, *advice;
        long tasks;
        enum flavour flavour;
    } cases[] = {
        {{"OMPI_COMM_WORLD_SIZE=4", "PMIX_RANK=1"}, "Open MPI", "--bind-to none", 4, OPENMPI},
        {{STEP, "OMPI_COMM_WORLD_SIZE=8", "PMIX_RANK=1"}, "Open MPI", "--map-by", 8, OPENMPI},
        {{"PMI_SIZE=3", "MPI_LOCALNRANKS=3"}, "MPICH", " -bind-to none", 3, MPICH},
        {{STEP, "PMI_SIZE=8", "MPI_LOCALNRANKS=4"}, "Intel", "I_MPI_PIN", 8, MPICH},
        {{"PMI_PORT=a:1", "MPI_LOCALNRANKS=3"}, "MPICH", " -bind-to none", 0, MPICH},
        {{STEP, "PMIX_RANK=0"}, "srun with PMIx", "--cpus-per-task", 2, OPENMPI},
        {{STEP, "PMI_SIZE=2"}, "srun with PMI-2", "--cpus-per-task", 2, MPICH},
        {{STEP}, "srun", "--cpus-per-task", 2, MPICH},
        {{"PMI_SIZE=5"}, "a PMI launcher", "more cores", 5, MPICH},
        {{"PMIX_RANK=0"}, "a PMIx launcher", "more cores", 0, OPENMPI},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        set_environment(cases[i].variables);
        const struct launcher *launcher = launch_recognise();
        require(launcher, "case %d is not recognised", i);
        assert_contains(launcher->name, cases[i].name);
        assert_contains(launcher_unbind_advice(), cases[i].advice);
        assert_int_equal(launch_tasks(launcher), cases[i].tasks);
        assert_int_equal(launcher->flavours[0], cases[i].flavour);
    }
}

static void assert_alone(char *const variables[], const char *description)
{
    set_environment(variables);
    struct net *net = &(struct net){0};
    assert_ok(launcher_join(&net));
    assert_null(net);

    struct facts facts = {0};
    launcher_describe(&facts);
    assert_contains(facts.items[0].text, description);
    assert_contains(facts.items[1].text, BUILT_FOR);
    facts_free(&facts);
}

static void an_allocation_is_not_a_launch(void **state)
{
    (void)state;
    assert_alone((char *[]){NULL}, "no launcher");
    assert_alone((char *[]){"SLUICE_MPI=mpich", NULL}, "no launcher");
    assert_alone((char *[]){BATCH, NULL}, "no launcher");
    assert_alone((char *[]){BATCH, "SLURM_STEP_ID=4294967290", "SLURM_STEP_NUM_TASKS=8", NULL},
                 "no launcher");
    assert_null(launcher_unbind_advice());
}

static void one_task_or_independent_tasks_need_no_mpi(void **state)
{
    (void)state;
    assert_alone((char *[]){"OMPI_COMM_WORLD_SIZE=1", NULL}, "Open MPI");
    assert_alone((char *[]){BATCH, "SLURM_STEP_NUM_TASKS=1", NULL}, "srun");
    assert_alone((char *[]){STEP, "SLUICE_MPI=none", NULL}, "srun");
}

static void an_unknown_mpi_is_refused(void **state)
{
    (void)state;
    struct net *net = NULL;
    set_environment((char *[]){"SLUICE_MPI=lam", NULL});
    assert_fails(launcher_join(&net), SLUICE_EINVAL, "openmpi, mpich or none, not 'lam'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(launchers_are_recognised),
        cmocka_unit_test(an_allocation_is_not_a_launch),
        cmocka_unit_test(one_task_or_independent_tasks_need_no_mpi),
        cmocka_unit_test(an_unknown_mpi_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
