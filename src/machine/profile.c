/* Reading the "machine" of a profile. */
#include "machine/profile.h"

#include "machine/profile_json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const timed_kernel_keys[TIMED_KERNELS] = {"gemm",  "herk",     "trsm",
                                                      "potrf", "lu_panel", "qr_panel"};

/* An object, and its path below "machine" for messages. The first fault ends the reading. */
struct reader {
    const json_t *object;
    const char *path;
    sluice_status *status;
};

struct range {
    double least, most;
    bool is_whole;
    const char *text;
};

static const struct range counts = {0, 4096, true, "a whole number from 0 to 4096"},
                          sizes = {1, 0x1p60, false, "a number of bytes from 1 to 1e18"},
                          rates = {1, 1e21, false, "a rate from 1 to 1e21 a second"},
                          rates_or_none = {0, 1e21, false, "a rate from 0 to 1e21 a second"},
                          times = {0, 100, false, "a number of seconds from 0 to 100"},
                          orders = {1, 1e9, false, "an order from 1 to 1e9"};

static void refuse(struct reader reader, const char *key, const char *wanted)
{
    if (!*reader.status)
        *reader.status = sluice_fail(SLUICE_EINPUT, "machine.%s%s%s must be %s", reader.path,
                                     *reader.path ? "." : "", key, wanted);
}

static bool is_in(const json_t *value, const struct range *range)
{
    const double number = json_number_value(value);
    return json_is_number(value) && number >= range->least && number <= range->most &&
           (!range->is_whole || number == floor(number));
}

/* 0 if it is absent. */
static double read_number(struct reader reader, const char *key, const struct range *range,
                          bool is_required)
{
    const json_t *value = json_object_get(reader.object, key);
    if (is_in(value, range))
        return json_number_value(value);
    if (value || is_required)
        refuse(reader, key, range->text);
    return 0;
}

/* A long text is cut between characters of UTF-8, since it may be written as JSON again. */
static void copy_as_one_line(const char *text, char *out, size_t capacity)
{
    size_t length = strnlen(text, capacity - 1);
    while (length > 0 && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    memcpy(out, text, length);
    out[length] = '\0';
    for (char *at = out; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = ' ';
}

static void read_text(struct reader reader, const char *key, char *out, size_t capacity)
{
    const json_t *value = json_object_get(reader.object, key);
    if (json_is_string(value))
        copy_as_one_line(json_string_value(value), out, capacity);
    else if (value)
        refuse(reader, key, "text");
}

static struct reader enter(struct reader reader, const char *key, const char *path)
{
    const json_t *value = json_object_get(reader.object, key);
    if (value && !json_is_object(value))
        refuse(reader, key, "an object");
    return (struct reader){json_is_object(value) ? value : NULL, path, reader.status};
}

static bool read_points(const json_t *list, struct rate_curve *out)
{
    const size_t count = json_array_size(list);
    for (size_t i = 0; i < count && count <= MOST_RATE_POINTS; i++) {
        const json_t *point = json_array_get(list, i);
        const json_t *order = json_array_get(point, 0), *rate = json_array_get(point, 1);
        if (json_array_size(point) != 2 || !is_in(order, &orders) || !is_in(rate, &rates) ||
            (i > 0 && json_number_value(order) <= out->points[i - 1].order))
            return false;
        out->points[out->count++] =
            (struct rate_point){json_number_value(order), json_number_value(rate)};
    }
    return out->count > 0;
}

static void read_curve(struct reader reader, const char *key, enum processor_kind kind,
                       bool is_required, struct rate_curve *out)
{
    const json_t *value = json_object_get(reader.object, key);
    if (is_in(value, &rates))
        *out = typical_curve(kind, json_number_value(value));
    else if ((value || is_required) && !read_points(value, out))
        refuse(reader, key, "a positive rate, or 1 to 24 pairs [order, rate] with rising orders");
}

static void read_processor(struct reader reader, enum processor_kind kind,
                           struct processor_profile *out)
{
    out->count = (int)read_number(reader, "count", &counts, true);
    if (out->count == 0) {
        if (kind == PROCESSOR_CORE)
            refuse(reader, "count", "at least 1");
        return;
    }
    out->bytes = (int64_t)read_number(reader, "bytes", &sizes, true);
    out->bytes_a_second = read_number(reader, "bandwidth", &rates, false);
    out->task_seconds = read_number(reader, "task_seconds", &times, false);
    for (int i = 0; i < TIMED_KERNELS; i++)
        read_curve(reader, timed_kernel_keys[i], kind, i == TIMED_GEMM, &out->in_double[i]);
    read_curve(reader, "gemm_single", kind, false, &out->gemm_in_single);
}

static void read_link(struct reader links, const char *key, struct link_profile *out)
{
    char path[32];
    snprintf(path, sizeof path, "links.%s", key);
    const struct reader link = enter(links, key, path);
    out->latency = read_number(link, "latency", &times, false);
    out->bytes_a_second = read_number(link, "bandwidth", &rates_or_none, false);
}

static void read_links(struct reader links, struct profile *out)
{
    read_link(links, "to_gpu", &out->to_gpu);
    read_link(links, "from_gpu", &out->from_gpu);
    read_link(links, "between_gpus", &out->between_gpus);
    read_link(links, "within_node", &out->within_node);
    read_link(links, "between_nodes", &out->between_nodes);
    read_link(links, "from_file", &out->from_file);
    read_link(links, "to_file", &out->to_file);
}

static void read_assumed(struct reader machine, struct profile *out)
{
    enum { LONGEST_KEY = 40 };
    const json_t *list = json_object_get(machine.object, "assumed");
    bool is_right = !list || json_is_array(list);
    for (size_t i = 0; is_right && i < json_array_size(list); i++) {
        const char *key = json_string_value(json_array_get(list, i));
        is_right =
            key && strlen(key) <= LONGEST_KEY && !key[strspn(key, "abcdefghijklmnopqrstuvwxyz_.")];
        if (is_right)
            profile_assume(out, key);
    }
    if (!is_right)
        refuse(machine, "assumed", "a list of keys, such as \"gpus.gemm\"");
}

static sluice_status check_version(const json_t *root)
{
    const json_t *version = json_object_get(root, "sluice_profile");
    if (!json_is_number(version))
        return sluice_fail(SLUICE_EINPUT, "it is no profile: it lacks the number sluice_profile");
    if (json_number_value(version) != PROFILE_VERSION)
        return sluice_fail(SLUICE_EINPUT, "sluice_profile is %g, and this release reads only %d",
                           json_number_value(version), PROFILE_VERSION);
    if (!json_is_object(json_object_get(root, "machine")))
        return sluice_fail(SLUICE_EINPUT, "it lacks the object machine, which a probe writes only "
                                          "if it has timed GEMM");
    return SLUICE_OK;
}

sluice_status profile_from_json(const json_t *root, struct profile *out)
{
    memset(out, 0, sizeof *out);
    sluice_status status = check_version(root);
    if (status)
        return status;

    const struct reader machine = {json_object_get(root, "machine"), "", &status};
    read_text(machine, "name", out->name, sizeof out->name);
    read_text(machine, "fingerprint", out->fingerprint, sizeof out->fingerprint);
    read_processor(enter(machine, "cores", "cores"), PROCESSOR_CORE, &out->core);
    const struct reader gpus = enter(machine, "gpus", "gpus");
    if (gpus.object)
        read_processor(gpus, PROCESSOR_GPU, &out->gpu);
    read_links(enter(machine, "links", "links"), out);
    read_assumed(machine, out);
    if (!status)
        profile_fill_in(out);
    return status;
}

sluice_status profile_load_json(const char *text, json_t **out)
{
    json_error_t error;
    *out = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    return *out ? SLUICE_OK
                : sluice_fail(SLUICE_EINPUT, "it is not JSON: line %d: %s", error.line, error.text);
}

sluice_status profile_parse(const char *text, struct profile *out)
{
    json_t *root = NULL;
    sluice_status status = profile_load_json(text, &root);
    if (!status)
        status = profile_from_json(root, out);
    json_decref(root);
    return status;
}
