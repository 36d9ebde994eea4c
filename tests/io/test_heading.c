/* Titles, headers and row labels, and the files in which they look like numbers. */
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

static void skips_what_surrounds_the_numbers(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "Title\n1.5,2\n-3,4\n",
        "Stiffness matrix of order 2\n\n1.5 2\n-3 4\n",
        "Table 1\n1.5,2\n-3,4\n",
        "Run 7\nStiffness, in N/m\nx,y\n1.5,2\n-3,4\n",
        "sep=;\r\nTitel;\r\n;\r\n1,5;2\r\n-3;4\r\n",
        "\"A, as measured\",\n1.5,2\n-3,4\n",
        "\316\261\t\316\262\n1.5\t2\n-3\t4\n",
        "Title\n,0,1\n0,1.5,2\n1,-3,4\n",
        "# name: A\n# type: matrix\n 1.5 2\n -3 4\n",
        /* pandas */
        "a,1.5,2\nb,-3,4\n",
        "id,x,y\na,1.5,2\nb,-3,4\n",
        ",x,y\n2024-01-02,1.5,2\n2024-01-01,-3,4\n",
        "     0  1\n0  1.5  2\n1 -3.0  4\n",
        "x,y\n0,1.5,2\n1,-3,4\n",
        /* R */
        "\"V1\" \"V2\"\n\"1\" 1.5 2\n\"2\" -3 4\n",
        "\"x\" \"y\"\n\"7\" 1.5 2\n\"3\" -3 4\n",
        "\"x\" \"y\"\n\"a b\" 1.5 2\n\"c\" -3 4\n",
        "V1 V2\n1 1.5 2\n2 -3 4\n",
        "x\ty\n1\t1.5\t2\n2\t-3\t4\n",
        "x y\na 1.5 2\nb -3 4\n",
        "\"1\" 1.5 2\n\"2\" -3 4\n",
        "\"\";\"V1\";\"V2\"\n\"1\";1,5;2\n\"2\";-3;4\n",
        /* Quotes alone make no label. */
        "\"1.5\",2\n\"-3\",4\n",
    };
    for (int k = 0; k < COUNT_OF(texts); k++)
        check_samples(&(struct sample){texts[k], 2, 2, {1.5, 2, -3, 4}}, 1);

    static const struct sample others[] = {
        {"\"x\"\n\"1\" 7\n\"2\" 8\n", 2, 1, {7, 8}},
        {"\t0\n0\t7\n1\t8\n", 2, 1, {7, 8}},
        {"Load case 1\n7\n8\n", 2, 1, {7, 8}},
        {"b,7,8\n", 1, 2, {7, 8}},
        {"My matrix\n1 2 3\n4 5 6\n7 8 9\n", 3, 3, {1, 2, 3, 4, 5, 6, 7, 8, 9}},
        {"x,y\n0,1\n5,6\n7,8\n", 3, 2, {0, 1, 5, 6, 7, 8}},
    };
    check_samples(others, COUNT_OF(others));
}

static void takes_no_row_for_a_title(void **state)
{
    (void)state;
    static const struct refusal refusals[] = {
        {"x,2,3\n4,5,6\n", "line 1: it has both words and numbers"},
        {"a,1,2\nb,oops,4\nc,5,6\n", "line 1: it has both words and numbers"},
        {"a,b,1,2\nc,d,3,4\n", "line 1: it has both words and numbers"},
        {"New York 1 2\nParis 3 4\nRome 5 6\n", "line 1: it has both words and numbers"},
        {"a,1,2\nb,3,4\n5,6,7\n", "line 3: the row starts with '5', but line 1 with a word"},
        {"NA,NA\n1,2\n", "line 1: 'NA'"},
        {"\342\210\2221,\342\210\2222\n1,2\n", "line 1: '\342\210\2221'"},
        {"0 1\n2 3 4\n", "line 1: found 2 values, but line 2 has 3"},
        {"0\n0,5\n1,5\n", "line 1: found 1 values, but line 2 has 2"},
        {"x,y\n1,5,2,5\n", "line 2: found 4 cells, but line 1 has 2"},
        {"x,y\n7,1,2\n3,4,5\n", "if the rows have labels, start it with an empty cell"},
        {",x\na,1\nb\n", "line 3: there is no number after the row's label"},
        {"Title\n", "line 1: 'Title' in column 1 is not a number"},
        {"Title\n%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 1\n",
         "line 2: a Matrix Market banner must come first"},
        {"%%Matrix Market matrix coordinate real general\n2 2 1\n1 1 1\n", "line 1: a Matrix"},
        {"# name: A\n# type: sparse matrix\n1 1 4\n2 2 3\n", "line 2: Octave has not listed"},
    };
    check_refusals(refusals, COUNT_OF(refusals));
}

/* A file with two meanings, and the same after each of the message's two remedies. */
struct dilemma {
    const char *text, *message;
    struct sample remedies[2];
};

static const char header[] = "line 1: this line could be a header";
static const char labels[] = "the first column could be row labels";
static const char commas[] = "each line could be one number with a decimal comma";

static void refuses_what_is_likely_meant_otherwise(void **state)
{
    (void)state;
    static const struct dilemma dilemmas[] = {
        {"0,1\n4,-1\n2,3\n",
         header,
         {{"#0,1\n4,-1\n2,3\n", 2, 2, {4, -1, 2, 3}},
          {"+0,1\n4,-1\n2,3\n", 3, 2, {0, 1, 4, -1, 2, 3}}}},
        {"0;1;2\n4,0;1,5;2,0\n",
         header,
         {{"#0;1;2\n4,0;1,5;2,0\n", 1, 3, {4, 1.5, 2}},
          {"+0;1;2\n4,0;1,5;2,0\n", 2, 3, {0, 1, 2, 4, 1.5, 2}}}},
        {"0,4,1\n1,1,3\n",
         labels,
         {{",x,y\n0,4,1\n1,1,3\n", 2, 2, {4, 1, 1, 3}},
          {"+0,4,1\n1,1,3\n", 2, 3, {0, 4, 1, 1, 1, 3}}}},
        {"x y\n1 4 1\n2 1 3\n",
         labels,
         {{"\"\" x y\n1 4 1\n2 1 3\n", 2, 2, {4, 1, 1, 3}},
          {"x y\n+1 4 1\n2 1 3\n", 2, 3, {1, 4, 1, 2, 1, 3}}}},
        {"7,25\n-0,5\n",
         commas,
         {{"7.25\n-0.5\n", 2, 1, {7.25, -0.5}}, {"7, 25\n-0,5\n", 2, 2, {7, 25, 0, 5}}}},
        {"3,140625E+00\n",
         commas,
         {{"3.140625E+00\n", 1, 1, {3.140625}}, {"3, 140625E+00\n", 1, 2, {3, 140625}}}},
        {"Load\n4,5\n1,5\n",
         commas,
         {{"Load\n4.5\n1.5\n", 2, 1, {4.5, 1.5}}, {"Load\n4, 5\n1,5\n", 2, 2, {4, 5, 1, 5}}}},
    };
    for (int k = 0; k < COUNT_OF(dilemmas); k++) {
        check_refusals(&(struct refusal){dilemmas[k].text, dilemmas[k].message}, 1);
        check_samples(dilemmas[k].remedies, 2);
    }
}

static void warns_of_what_may_be_meant_otherwise(void **state)
{
    (void)state;
    static const struct {
        const char *text, *message;
        int rows, cols;
    } cases[] = {
        {"0,1,2\n1,0,1\n5,1,0\n", header, 3, 3},
        {"2019 2020 2021\n0.5 1.5 2.5\n", header, 2, 3},
        {"1 2 3\n4 5 6\n7 8 9\n1 1 1\n", header, 4, 3},
        {"10,20\n4.0,1.0\n1.0,3.0\n", header, 3, 2},
        {"17,4.0,1.0\n5,1.0,3.0\n", labels, 2, 3},
        {"0 7\n1 1\n2 1\n3 1\n", labels, 4, 2},
        {"x y\n7 4 1\n3 1 3\n", labels, 2, 3},
        {"1,5\n-2,25\n3,75\n", commas, 3, 2},
        {"1,2;\n3,4;\n", "line 1: before a ; that ends the row", 2, 1},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        struct array array;
        write_text("input", cases[k].text);
        assert_ok(load_file("input", &array));
        assert_contains(array.warning, "input, line ");
        assert_contains(array.warning, cases[k].message);
        assert_true(array.rows == cases[k].rows && array.cols == cases[k].cols);
        close(array.fd);
    }
}

static void has_a_limit_on_titles(void **state)
{
    (void)state;
    for (int titles = 1000; titles <= 1001; titles++) {
        FILE *file = fopen("input", "w");
        require(file, "cannot create the file");
        for (int k = 0; k < titles; k++)
            fputs("Title\n", file);
        fputs("7\n", file);
        assert_int_equal(fclose(file), 0);
        struct array array;
        if (titles > 1000) {
            assert_refused("line 1001: 'Title' in column 1 is not a number; start titles");
        } else {
            assert_ok(load_file("input", &array));
            close(array.fd);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        test_in_folder(skips_what_surrounds_the_numbers),
        test_in_folder(takes_no_row_for_a_title),
        test_in_folder(refuses_what_is_likely_meant_otherwise),
        test_in_folder(warns_of_what_may_be_meant_otherwise),
        test_in_folder(has_a_limit_on_titles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
