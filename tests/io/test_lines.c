/* Text that is long enough for many threads, which must find what one would. */
#include "fixture.h"

#include "base/random.h"

#include <locale.h>
#include <sluice/sluice.h>
#include <stdio.h>
#include <unistd.h>

enum { ORDER = 260, TEAMS = 2 };
enum kind { DELIMITED, COLUMNS, TRIANGLE, KINDS };

static const char *const endings[KINDS] = {"\r\n", "\r", "\n"};
static sluice_flow *flows[TEAMS];

/* It has too many digits for anything but strtod(), which heeds the locale, on the diagonal. */
static void put_element(FILE *file, int row, int col)
{
    fprintf(file, "%d.25%s", row + ORDER * col, row == col ? "000000000000000000000" : "00000000");
}

static double element(enum kind kind, int row, int col)
{
    return 0.25 + (kind == TRIANGLE && row < col ? col + ORDER * row : row + ORDER * col);
}

static int entries_of(enum kind kind)
{
    static const int entries[KINDS] = {ORDER, ORDER * ORDER, ORDER * (ORDER + 1) / 2};
    return entries[kind];
}

/* Two lines come before the entries. */
static int line_of(int entry)
{
    return 3 + entry;
}

/* `extra` stands before entry `first`, and again before entry `second`. -1 is nowhere. */
static void write_input(enum kind kind, const char *extra, int first, int second)
{
    FILE *file = fopen("input", "wb");
    require(file, "cannot write the input");
    const char *ending = endings[kind];
    if (kind == DELIMITED)
        fprintf(file, "# a title%s%s", ending, ending);
    else if (kind == COLUMNS)
        fprintf(file, "%%%%MatrixMarket matrix array real general\r%d %d\r", ORDER, ORDER);
    else
        fprintf(file, "%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n", ORDER, ORDER,
                entries_of(kind));

    for (int entry = 0, row = 0, col = 0; entry < entries_of(kind); entry++) {
        if (entry == first || entry == second)
            fprintf(file, "%s%s", extra, ending);
        if (kind == TRIANGLE)
            fprintf(file, "%d %d ", row + 1, col + 1);
        for (int k = 0; k < (kind == DELIMITED ? ORDER : 1); k++) {
            fputs(k ? ";" : "", file);
            put_element(file, row, col + k);
        }
        fputs(ending, file);
        if (++row == ORDER) {
            col++;
            row = kind == TRIANGLE ? col : 0;
        }
    }
    assert_int_equal(fclose(file), 0);
}

static void assert_read_right(enum kind kind, sluice_type type)
{
    static double complex values[ORDER * ORDER];
    const sluice_tile all = {
        .data = values, .rows = ORDER, .cols = ORDER, .ld = ORDER, .type = SLUICE_C128};
    for (int team = 0; team < TEAMS; team++) {
        sluice_file *file = NULL;
        assert_ok(sluice_file_open(flows[team], "input", &file));
        assert_int_equal(sluice_file_describe(file)->type, type);
        assert_int_equal(sluice_file_describe(file)->is_by_rows, kind == DELIMITED);
        assert_int_equal(sluice_file_describe(file)->rows, ORDER + (type == SLUICE_C128));
        assert_ok(sluice_file_read(file, &all));
        sluice_file_close(file);
        for (int k = 0; k < ORDER * ORDER; k++)
            require(values[k] == element(kind, k % ORDER, k / ORDER), "element %d is wrong", k);
    }
}

static void assert_refused_at(int line, const char *cause)
{
    char message[128];
    snprintf(message, sizeof message, "input, line %d: %s", line, cause);
    for (int team = 0; team < TEAMS; team++) {
        sluice_file *file = NULL;
        assert_fails(sluice_file_open(flows[team], "input", &file), SLUICE_EINPUT, message);
    }
}

static void values_depend_on_neither_threads_nor_locale(void **state)
{
    (void)state;
    setenv("LOCPATH", LOCALES, 1);
    setlocale(LC_NUMERIC, "de_DE");
    unsetenv("LOCPATH");
    for (enum kind kind = 0; kind < KINDS; kind++) {
        write_input(kind, "% a note", 100, entries_of(kind) - 1);
        if (kind == COLUMNS)
            gzip_file("input");
        assert_read_right(kind, SLUICE_F64);
    }
    setlocale(LC_NUMERIC, "C");
}

static void the_first_fault_is_named_with_its_line(void **state)
{
    (void)state;
    static const char *const causes[KINDS] = {"'x' in column 1", "'x' is not", "found 1 fields"};
    uint64_t seed = 1;
    for (int trial = 0; trial < 3 * KINDS; trial++) {
        const enum kind kind = trial % KINDS;
        const int entries = entries_of(kind), first = 1 + (int)random_below(&seed, entries - 1);
        write_input(kind, "x", first, first + entries / 10);
        assert_refused_at(line_of(first), causes[kind]);
    }
}

/* Each of these lines is a fault only because of others, far away. */
static void faults_that_span_the_file_are_found(void **state)
{
    (void)state;
    write_input(DELIMITED, ";;", 150, -1);
    assert_refused_at(line_of(151), "line 153, inside the matrix, has only empty cells");
    write_input(DELIMITED, "1,5", 200, -1);
    assert_refused_at(line_of(200), "line 3 has a number with a point and line 203 one with");
    write_input(TRIANGLE, "1 2 3", 30000, -1);
    assert_refused_at(line_of(30000), "a symmetric file lists one triangle");

    enum { SURPLUS = 40000 };
    static char surplus[2 * SURPLUS];
    for (int k = 0; k < 2 * SURPLUS - 1; k++)
        surplus[k] = "1\r"[k % 2];
    write_input(COLUMNS, surplus, 5, -1);
    assert_refused_at(line_of(ORDER * ORDER), "more entries than the 67600");
}

static void a_late_complex_number_makes_all_complex(void **state)
{
    (void)state;
    write_input(DELIMITED, "", -1, -1);
    FILE *file = fopen("input", "ab");
    require(file, "cannot write the input");
    for (int k = 0; k < ORDER; k++)
        fputs("2j;", file);
    fprintf(file, "\n#%200000s\n", "");
    assert_int_equal(fclose(file), 0);
    assert_read_right(DELIMITED, SLUICE_C128);
}

static void a_fault_in_the_text_comes_before_a_later_one_in_gzip(void **state)
{
    (void)state;
    for (int has_fault = 0; has_fault < 2; has_fault++) {
        write_input(DELIMITED, "x", has_fault ? 190 : -1, -1);
        gzip_file("input");
        FILE *file = fopen("input", "rb");
        require(file && fseek(file, 0, SEEK_END) == 0, "cannot read the input");
        assert_int_equal(truncate("input", ftell(file) - 100), 0);
        fclose(file);
        for (int team = 0; team < TEAMS; team++) {
            sluice_file *opened = NULL;
            assert_fails(sluice_file_open(flows[team], "input", &opened), SLUICE_EINPUT,
                         has_fault ? "line 193: 'x'" : "its gzip stream ends early");
        }
    }
}

static int start(void **state)
{
    (void)state;
    assert_ok(sluice_flow_create((const char *const[]){"threads=1", "gpus=0", NULL}, &flows[0]));
    assert_ok(sluice_flow_create((const char *const[]){"threads=3", "gpus=0", NULL}, &flows[1]));
    return 0;
}

static int stop(void **state)
{
    (void)state;
    return sluice_flow_destroy(flows[1]) || sluice_flow_destroy(flows[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(values_depend_on_neither_threads_nor_locale),
        test_in_folder(the_first_fault_is_named_with_its_line),
        test_in_folder(faults_that_span_the_file_are_found),
        test_in_folder(a_late_complex_number_makes_all_complex),
        test_in_folder(a_fault_in_the_text_comes_before_a_later_one_in_gzip),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
