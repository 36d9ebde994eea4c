/* Prints what a process inherits, and the shims in it. */
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int print_shim(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (strstr(library->dlpi_name, "libsluice_shim"))
        printf("loaded %s\n", basename(library->dlpi_name));
    return 0;
}

static void print_signals(void)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            printf("ignored %d\n", number);
        if (sigismember(&blocked, number) == 1)
            printf("blocked %d\n", number);
    }
}

int main(int argc, char *argv[])
{
    for (int i = 0; i < argc; i++)
        printf("argument <%s>\n", argv[i]);
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "_=", 2) != 0) /* the shell's note of what it started */
            printf("variable %s\n", *variable);
    for (int descriptor = 0; descriptor < 256; descriptor++)
        if (fcntl(descriptor, F_GETFD) >= 0)
            printf("descriptor %d\n", descriptor);
    print_signals();
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        printf("cores %d\n", CPU_COUNT(&cores));
    dl_iterate_phdr(print_shim, NULL);
    return 0;
}
