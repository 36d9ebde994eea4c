#include "checkpoint/place.h"

#include "support/test.h"

#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static char path[PATH_MAX];

static int visit_entries(int (*action)(const char *))
{
    glob_t found = {0};
    const int count = glob("*[a-z]*", GLOB_PERIOD, NULL, &found) ? 0 : (int)found.gl_pathc;
    for (int at = 0; action && at < count; at++)
        action(found.gl_pathv[at]);
    globfree(&found);
    return count;
}

int place_count(void)
{
    return visit_entries(NULL);
}

void place_clear(void)
{
    visit_entries(remove);
}

static void leave(void)
{
    place_clear();
    rmdir(path);
}

static bool enter_below(const char *parent)
{
    snprintf(path, sizeof path, "%s/sluice-test-XXXXXX", parent);
    return mkdtemp(path) && chdir(path) == 0;
}

void place_enter(void)
{
    const char *temporary = getenv("TMPDIR");
    require(enter_below("/dev/shm") || enter_below(temporary && *temporary ? temporary : "/tmp"),
            "cannot make %s", path);
    atexit(leave);
}

int test_rounds(void)
{
    const char *text = getenv("SLUICE_TEST_ROUNDS");
    return text ? (int)strtol(text, NULL, 10) : 1;
}
