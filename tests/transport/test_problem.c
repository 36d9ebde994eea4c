/* Reading problems: what is taken, and the message for each fault. */
#include "base/random.h"
#include "transport/texts.h"

#include <problem.h>
#include <stdio.h>

static sluice_status parse_and_free(json_t *json, struct problem **out)
{
    char *text = json_dumps(json, 0);
    const sluice_status status = problem_parse(text, "p.json", out);
    free(text);
    json_decref(json);
    return status;
}

static const char plain[] = "{'grid': {'size': [4, 6, 1], 'cells': [4, 3, 10]},"
                            " 'materials': {'fuel': {'total': [1, 2], 'source': [1, 0]}},"
                            " 'regions': [{'material': 'fuel', 'box': [0, 4, 0, 6, 0, 1]}]}";

static sluice_status parse_changed(const char *changes, struct problem **out)
{
    return parse_and_free(changed(json_of(plain), changes), out);
}

static void absent_keys_have_defaults(void **state)
{
    (void)state;
    struct problem *p = NULL;
    assert_ok(parse_changed("{}", &p));
    assert_true(p->mode == MODE_FIXED && p->polar == 8 && p->azimuthal == 16 && !p->fixup);
    assert_true(p->tolerance == 1e-8 && p->max_iterations == 2000 && p->history == 30);
    assert_true(p->groups == 2 && p->material_count == 1 && p->region_count == 1 && !p->speed);
    static const double zeros[4];
    static const bool vacuum[AXES][2];
    assert_memory_equal(p->materials->scatter, zeros, sizeof zeros);
    assert_memory_equal(p->materials->nu_fission, zeros, 2 * sizeof *zeros);
    assert_memory_equal(p->reflects, vacuum, sizeof vacuum);
    problem_destroy(p);
}

static void every_key_arrives(void **state)
{
    (void)state;
    struct problem *p = NULL;
    assert_ok(parse_changed(
        "{'materials': {'fuel': {'scatter': [[0.1, 0.2], [0.3, 0.4]], 'nu_fission': [0.5, 0.6],"
        " 'chi': [0.75, 0.2495]}}, 'reflect': ['z+', 'x-'], 'mode': 'time', 'fixup': true,"
        " 'angles': {'polar': 6.0, 'azimuthal': 12}, 'tolerance': 1e-14, 'max_iterations': 1e3,"
        " 'history': 1, 'time': {'steps': 7, 'dt': 0.5, 'speed': [3, 4]}}",
        &p));
    const struct material *m = p->materials;
    assert_string_equal(m->name, "fuel");
    assert_true(m->total[1] == 2 && m->source[0] == 1 && m->scatter[1] == 0.2);
    assert_true(m->scatter[2] == 0.3 && m->nu_fission[1] == 0.6 && m->chi[1] == 0.2495);
    static const bool reflects[AXES][2] = {{true, false}, {false, false}, {false, true}};
    assert_memory_equal(p->reflects, reflects, sizeof reflects);
    assert_true(p->size[1] == 6 && p->cells[2] == 10 && p->polar == 6 && p->azimuthal == 12);
    assert_true(p->mode == MODE_TIME && p->steps == 7 && p->dt == 0.5 && p->speed[1] == 4);
    assert_true(p->fixup && p->tolerance == 1e-14 && p->max_iterations == 1000 && p->history == 1);
    problem_destroy(p);
}

#define FUEL(keys) "{'materials': {'fuel': {" keys "}}}"
#define BOX(numbers) "{'regions': [{'material': 'fuel', 'box': [" numbers "]}]}"
#define TIME(keys) "{'mode': 'time', 'time': {" keys "}}"

static const char *const faults[][2] = {
    {"{'tolerence': 1}", "p.json: the problem has the unknown key 'tolerence'; did you mean "
                         "'tolerance'?"},
    {"{'grid': {'Cells': 1}}", "grid has the unknown key 'Cells'; did you mean 'cells'?"},
    {"{'grid': {'origin': 1}}", "'origin'; choose from size or cells"},
    {"{'angles': {'azimuth': 4}}",
     "angles has the unknown key 'azimuth'; did you mean 'azimuthal'"},
    {FUEL("'scattre': 1"), "materials.fuel has the unknown key 'scattre'; did you mean 'scatter'"},
    {"{'materials': {'unused': {'totl': [1, 1]}}}", "materials.unused has the unknown key 'totl'"},
    {"{'regions': [{'materal': 1}]}", "regions[0] has the unknown key 'materal'"},
    {TIME("'step': 1"), "time has the unknown key 'step'; did you mean 'steps'?"},
    {"{'grid': 5}", "grid must be an object, whose keys are size and cells, not 5"},
    {"{'grid': {'size': [1, 1]}}", "grid.size must be a list of 3 (x, y and z), not a list of 2"},
    {"{'grid': {'size': [1, 0, 1]}}", "grid.size[1] must be positive, not 0"},
    {"{'grid': {'size': [1, 1e-200, 1]}}", "grid.size[1] must be at least 1e-30"},
    {"{'grid': {'cells': [1, 2.5, 1]}}", "grid.cells[1] must be a whole number from 1 to"},
    {"{'grid': {'cells': [1, 1, 1e19]}}", "grid.cells[2] must be a whole number from 1 to"},
    {"{'grid': {'cells': [1e9, 1e9, 1e9]}}", "too large: cells x groups x directions is 2.56e+29"},
    {"{'materials': []}", "materials must be an object of named materials, not a list of 0"},
    {"{'materials': {'water': {}}}", "materials.water.total is missing"},
    {"{'materials': {'water': {'total': [1]}}}", "water.total must be a list of 2 (a number for"},
    {FUEL("'total': 1"), "materials.fuel.total must be a list of 1 to 4096"},
    {FUEL("'total': [1, -2]"), "materials.fuel.total[1] is -2, but cannot be negative"},
    {FUEL("'total': [1, '2']"), "total[1] must be a number, not the string \"2\""},
    {FUEL("'total': [1, 1e300]"), "total[1] must be at most 1e30"},
    {FUEL("'source': [-1, 1]"), "source[0] is -1, but cannot be negative"},
    {FUEL("'source': null"), "source must be a list of 2 (a number for each group), not null"},
    {FUEL("'scatter': [0, 0]"), "scatter[0] must be a list of 2"},
    {FUEL("'scatter': [[0, 0], [-0.1, 0]]"), "scatter[1][0] is -0.1, but cannot be negative"},
    {FUEL("'nu_fission': [0, 1]"), "materials.fuel.chi is missing, but nu_fission needs it"},
    {FUEL("'nu_fission': [0, 1], 'chi': [1, 0.01]"), "chi must sum to 1, not to 1.01"},
    {"{'regions': []}", "regions must be a list of boxes"},
    {"{'regions': [{'material': 'feul'}]}", "unknown material 'feul'; did you mean 'fuel'?"},
    {"{'regions': [{'material': 'fuel'}]}", "regions[0].box is missing"},
    {"{'regions': [{}]}", "regions[0].material is missing"},
    {BOX("0, 0, 0, 4, 6, 1"), "regions[0].box runs from x = 0 to 0, but must rise"},
    {BOX("0, 4, 1.1, 2.9, 0, 1"), "box holds no cell's centre: it runs from y = 1.1 to 2.9"},
    {BOX("0, 4, 0, 6, 5, 1e30"), "box holds no cell's centre: it runs from z = 5"},
    {BOX("0, 4, 0, 4, 0, 1"), "cell (0, 2, 0) has no material: no region's box holds its centre, "
                              "x = 0.5, y = 5, z = 0.05"},
    {"{'reflect': 'x-'}", "reflect must be a list of faces"},
    {"{'reflect': ['x']}", "reflect[0] cannot be 'x'; choose from x-, x+, y-, y+, z- or z+"},
    {"{'reflect': ['y+', 'y+']}", "reflect names 'y+' twice"},
    {"{'angles': {'polar': 7}}", "angles.polar must be an even number from 2 to 1024, not 7"},
    {"{'angles': {'azimuthal': 6}}", "angles.azimuthal must be a multiple of 4 from 4 to 1024"},
    {"{'angles': {'azimuthal': 2048}}", "not 2048"},
    {"{'mode': 'eigenvalues'}", "mode cannot be 'eigenvalues'; did you mean 'eigenvalue'?"},
    {"{'mode': 1}", "mode must be a string: fixed, eigenvalue or time, not 1"},
    {"{'mode': 'time'}", "time is missing"},
    {"{'time': {}}", "time needs \"mode\": \"time\", but the mode is fixed"},
    {TIME("'steps': 0"), "time.steps must be a whole number from 1"},
    {TIME("'steps': 1, 'dt': -1"), "time.dt must be positive, not -1"},
    {TIME("'steps': 1, 'dt': 1, 'speed': [1]"), "time.speed must be a list of 2"},
    {TIME("'steps': 1, 'dt': 1, 'speed': [1, 0]"), "time.speed[1] must be positive"},
    {"{'tolerance': 0}", "tolerance must be a number from 1e-14 to 0.1, not 0"},
    {"{'tolerance': '1e-6'}", "not the string \"1e-6\""},
    {"{'history': 101}", "history must be a whole number from 1 to 100"},
    {"{'max_iterations': true}", "max_iterations must be a whole number from 1 to 1000000000, not "
                                 "true"},
    {"{'fixup': 1}", "fixup must be true or false, not 1"},
    {FUEL("'source': [0, 0]"), "no cell has a source"},
    {FUEL("'source': [0, 1e-200]"), "the largest source is 1e-200, but must be at least 1e-30"},
    {"{'mode': 'eigenvalue'}", "the eigenvalue mode needs fission"},
    {"{'mode': 'eigenvalue', 'materials': {'fuel': {'nu_fission': [1, 1], 'chi': [1, 0]}}}",
     "takes no source, but materials.fuel has one"},
};

static void each_fault_is_named(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        struct problem *p = NULL;
        const sluice_status status = parse_changed(faults[i][0], &p);
        require(status == SLUICE_EINPUT && !p, "%s was taken", faults[i][0]);
        assert_contains(sluice_error_message(), faults[i][1]);
    }
}

static void faults_of_the_text_have_a_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {" \n", "p.json: the file is empty"},
        {"{\n\"grid\": [1,]}", "bad JSON at line 2, column 12"},
        {"{\"mode\": 1,\n\n \"mode\": 2}",
         "line 3, column 7: duplicate object key near '\"mode\"'"},
        {"{\"tolerance\": NaN}", "near 'NaN'"},
        {"{\"tolerance\": 1e999}", "overflow near '1e999'"},
        {"{} {}", "end of file expected"},
        {"[]", "the problem must be an object"},
        {"\xEF\xBB\xBF{}", "grid is missing"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct problem *p = NULL;
        assert_fails(problem_parse(cases[i][0], "p.json", &p), SLUICE_EINPUT, cases[i][1]);
    }
}

/* Two boxes that meet at a centre, which no double holds exactly, leave it to the upper one. */
static void boxes_are_half_open(void **state)
{
    (void)state;
    for (int cell = 1; cell < 70; cell++) {
        char changes[256];
        snprintf(changes, sizeof changes,
                 "{'grid': {'size': [4, 6, 0.7], 'cells': [4, 3, 70]}, 'regions': ["
                 "{'material': 'fuel', 'box': [-1e30, 9, 0, 6, 0, 0.%02d5]},"
                 "{'material': 'fuel', 'box': [0, 4, 0, 6, 0.%02d5, 0.7]}]}",
                 cell, cell);
        struct problem *p = NULL;
        assert_ok(parse_changed(changes, &p));
        assert_true(p->regions[0].first[0] == 0 && p->regions[0].end[0] == 4);
        assert_int_equal(p->regions[0].end[2], cell);
        assert_int_equal(p->regions[1].first[2], cell);
        problem_destroy(p);
    }
}

static void a_huge_grid_is_not_visited(void **state)
{
    (void)state;
    struct problem *p = NULL;
    assert_fails(parse_changed("{'grid': {'size': [1e5, 1e5, 1e5], 'cells': [1e5, 1e5, 1e5]},"
                               " 'regions': ["
                               "{'material': 'fuel', 'box': [0, 99999, 0, 1e5, 0, 1e5]},"
                               "{'material': 'fuel', 'box': [0, 1e5, 1, 1e5, 0, 1e5]},"
                               "{'material': 'fuel', 'box': [0, 1e5, 0, 1e5, 0, 99999]}]}",
                               &p),
                 SLUICE_EINPUT, "cell (99999, 0, 99999) has no material");
}

enum { SIDE = 5, CELLS = SIDE * SIDE * SIDE, MATERIALS = 8 };

static void paint(char cells[CELLS], const struct region *region, char name)
{
    for (int64_t z = region->first[2]; z < region->end[2]; z++)
        for (int64_t y = region->first[1]; y < region->end[1]; y++)
            for (int64_t x = region->first[0]; x < region->end[0]; x++)
                cells[(z * SIDE + y) * SIDE + x] = name;
}

/* Random boxes of materials whose names are letters, which are also painted into `cells`. */
static json_t *random_problem(uint64_t *seed, char cells[CELLS])
{
    json_t *json = json_of("{'grid': {'size': [5, 5, 5], 'cells': [5, 5, 5]}, 'materials': {},"
                           " 'regions': []}");
    for (char name[2] = "a"; *name < 'a' + MATERIALS; ++*name)
        json_object_set_new(json_object_get(json, "materials"), name,
                            json_of("{'total': [1], 'source': [1]}"));
    for (uint64_t left = 1 + random_next(seed) % 24; left > 0; left--) {
        struct region region;
        json_t *box = json_array();
        for (int axis = 0; axis < AXES; axis++) {
            const int64_t cut = 1 + (int64_t)(random_next(seed) % (SIDE - 1));
            const uint64_t kind = random_next(seed) % 3;
            region.first[axis] = kind == 0 ? cut : 0;
            region.end[axis] = kind == 1 ? cut : SIDE;
            json_array_append_new(box, json_integer(region.first[axis]));
            json_array_append_new(box, json_integer(region.end[axis]));
        }
        const char name[2] = {(char)('a' + random_next(seed) % MATERIALS)};
        paint(cells, &region, *name);
        json_array_append_new(json_object_get(json, "regions"),
                              json_pack("{s:s, s:o}", "material", name, "box", box));
    }
    return json;
}

static void assert_names_a_hole(const char cells[CELLS])
{
    char *at = strchr(sluice_error_message(), '(');
    require(at, "no cell in '%s'", sluice_error_message());
    long cell = 0;
    for (long stride = 1; stride < CELLS; stride *= SIDE)
        cell += stride * strtol(at + 1, &at, 10);
    assert_in_range(cell, 0, CELLS - 1);
    assert_int_equal(cells[cell], 0);
}

static void painting_agrees_with_visiting_every_cell(void **state)
{
    (void)state;
    uint64_t seed = 6;
    int holes = 0, trials = 0;
    for (; trials < 400; trials++) {
        char expected[CELLS] = {0}, found[CELLS] = {0};
        struct problem *p = NULL;
        const sluice_status status = parse_and_free(random_problem(&seed, expected), &p);
        if (memchr(expected, 0, CELLS)) {
            assert_int_equal(status, SLUICE_EINPUT);
            assert_names_a_hole(expected);
            holes++;
            continue;
        }
        assert_ok(status);
        for (int r = 0; r < p->region_count; r++)
            paint(found, &p->regions[r], *p->materials[p->regions[r].material].name);
        assert_memory_equal(found, expected, CELLS);
        for (int m = 0; m < p->material_count; m++)
            assert_non_null(memchr(expected, *p->materials[m].name, CELLS));
        problem_destroy(p);
    }
    assert_in_range(holes, 50, trials - 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_keys_have_defaults),
        cmocka_unit_test(every_key_arrives),
        cmocka_unit_test(each_fault_is_named),
        cmocka_unit_test(faults_of_the_text_have_a_place),
        cmocka_unit_test(boxes_are_half_open),
        cmocka_unit_test(a_huge_grid_is_not_visited),
        cmocka_unit_test(painting_agrees_with_visiting_every_cell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
