/* Settings and command lines. Each line of the input is one word. */
#include "fuzz/targets.h"

#include "base/settings.h"
#include "cli/options.h"

enum { MOST_LINES = 32 };

/* A NULL follows the lines. */
static int split(char *text, char *lines[MOST_LINES + 1])
{
    int count = 0;
    while (count < MOST_LINES && text && *text)
        lines[count++] = strsep(&text, "\n");
    lines[count] = NULL;
    return count;
}

static bool is_auto_or_within(int64_t value, int64_t least, int64_t most)
{
    return value == SETTING_AUTO || (value >= least && value <= most);
}

bool fuzz_settings(char *bytes, size_t size)
{
    (void)size;
    char *lines[MOST_LINES + 1];
    struct settings settings;
    split(bytes, lines);
    const sluice_status status = settings_read((const char *const *)lines, &settings);
    if (status) {
        promise(status == SLUICE_EINVAL && *sluice_error_message());
        return false;
    }
    promise(is_auto_or_within(settings.threads, 1, 4096));
    promise(is_auto_or_within(settings.gpus, 0, 4096));
    promise(is_auto_or_within(settings.tile, 1, INT32_MAX));
    promise(is_auto_or_within(settings.window, 1, 1 << 24));
    promise(is_auto_or_within(settings.gpu_memory, 1, INT64_C(1) << 60));
    promise(is_auto_or_within(settings.host_memory, 1, INT64_C(1) << 60));
    promise(*settings.scratch && *size_text(settings.host_memory).text);
    return true;
}

bool fuzz_arguments(char *bytes, size_t size)
{
    char name[] = "sluice", *argv[MOST_LINES + 2] = {name};
    const int argc = 1 + split(bytes, argv + 1);
    struct arguments arguments;
    const sluice_status status = arguments_split(argc, argv, &arguments);
    if (status) {
        promise(status == SLUICE_EINVAL && *sluice_error_message());
        return false;
    }
    arguments_take_help_word(&arguments);
    promise(arguments.word_count >= 0 && arguments.word_count <= MOST_WORDS);
    promise(!arguments.program || *arguments.program);
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const char *value = arguments.values[option];
        promise(!value || (value >= bytes && value <= bytes + size));
        int64_t whole = 1;
        double real = 1;
        promise(option_number(&arguments, option, 1, 1000, &whole) || (whole > 0 && whole <= 1000));
        promise(option_real(&arguments, option, 0, 99, &real) || (real >= 0 && real <= 99));
    }
    return true;
}
