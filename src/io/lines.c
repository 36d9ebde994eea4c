#include "io/lines.h"

#include "base/number.h"
#include "base/status.h"
#include "io/buffer.h"
#include "io/numeral.h"

#include <stdlib.h>
#include <string.h>

/* One thread reads and stores for all, so more than MOST_THREADS would only take memory. */
enum { PIECE_BYTES = BUFFER_SIZE(64 * 1024, 8), PIECES_A_THREAD = 8, MOST_THREADS = 16 };
enum { BATCH_BYTES_A_THREAD = 2 * 1024 * 1024 }; /* which only very long lines reach */

struct piece {
    char *text; /* twice, each with a NUL, since parsing changes it */
    int64_t length;
    struct numbers numbers;
    int64_t lines, records;
    bool is_ordinary; /* it had no fault, and did not change the parser */
};

struct batch {
    struct piece pieces[PIECES_A_THREAD * MOST_THREADS];
    int count;
    struct parser *parser; /* as it was when the pieces were tried */
};

struct parsing {
    struct source *source;
    const struct grammar *grammar;
    struct parser *parser;
    int threads;
    struct numbers numbers;
    /* While the pieces of `trying` are tried, those of `tried` are taken and then replaced. */
    struct batch batches[2], *trying, *tried;
    bool has_cut_all;
};

sluice_status numbers_grow(struct numbers *numbers)
{
    const int64_t capacity = max64(2 * numbers->capacity, 1024);
    double *larger = realloc(numbers->values, (size_t)capacity * sizeof *larger);
    if (!larger)
        return fail_memory("the numbers of a file");
    numbers->values = larger;
    numbers->capacity = capacity;
    return SLUICE_OK;
}

static sluice_status store(const struct grammar *grammar, struct numbers *numbers)
{
    const int64_t count = numbers->count;
    numbers->count = 0;
    return count ? grammar->store(grammar->context, numbers->values, count) : SLUICE_OK;
}

static sluice_status parse(const struct grammar *grammar, struct parser *parser, bool stores)
{
    locale_t previous = NULL;
    sluice_status status = c_locale_enter(&previous);
    if (status)
        return status;
    char *line = NULL;
    do {
        status = source_line(parser->source, &line);
        if (!status && line)
            status = grammar->read_line(parser, line);
        if (!status && stores)
            status = store(grammar, parser->numbers);
    } while (!status && line);
    c_locale_leave(previous);
    return status;
}

static sluice_status parse_in_earnest(struct parsing *parsing, struct source *source)
{
    parsing->parser->source = source;
    parsing->parser->numbers = &parsing->numbers;
    const sluice_status status = parse(parsing->grammar, parsing->parser, true);
    parsing->parser->source = parsing->source;
    parsing->parser->numbers = NULL;
    return status;
}

/* Padding that differed would cost only time. */
static bool are_alike(const struct grammar *grammar, const struct parser *a, const struct parser *b)
{
    return memcmp(a + 1, b + 1, grammar->parser_bytes - sizeof *a) == 0;
}

static void try_piece(const struct grammar *grammar, const struct parser *model,
                      struct piece *piece)
{
    struct parser *copy = malloc(grammar->parser_bytes);
    piece->is_ordinary = false;
    if (!copy)
        return;
    char *text = memcpy(piece->text + piece->length + 1, piece->text, (size_t)piece->length + 1);
    struct source lines = source_of_lines("", 0, text, piece->length);
    struct numbers numbers = {piece->numbers.values, 0, piece->numbers.capacity};
    memcpy(copy, model, grammar->parser_bytes);
    *copy = (struct parser){&lines, &numbers, 0};

    piece->is_ordinary = !parse(grammar, copy, false) && are_alike(grammar, copy, model);
    piece->numbers = numbers;
    piece->lines = lines.line;
    piece->records = copy->records;
    free(copy);
}

static sluice_status take_piece(struct parsing *parsing, const struct parser *model,
                                struct piece *piece)
{
    const struct grammar *grammar = parsing->grammar;
    struct parser *parser = parsing->parser;
    struct source *source = parsing->source;
    if (piece->is_ordinary && are_alike(grammar, parser, model) &&
        piece->records <= grammar->most_records - parser->records) {
        source->line += piece->lines;
        parser->records += piece->records;
        return store(grammar, &piece->numbers);
    }
    struct source lines = source_of_lines(source->name, source->line, piece->text, piece->length);
    const sluice_status status = parse_in_earnest(parsing, &lines);
    source->line = lines.line;
    return status;
}

/* Add up to `most` pieces to an empty batch. */
static sluice_status cut_pieces(struct parsing *parsing, struct batch *batch, int most)
{
    int64_t room = (int64_t)parsing->threads * BATCH_BYTES_A_THREAD;
    for (; !parsing->has_cut_all && batch->count < most && room > 0; batch->count++) {
        struct piece *piece = &batch->pieces[batch->count];
        const char *bytes = NULL;
        parsing->has_cut_all =
            !source_take_lines(parsing->source, PIECE_BYTES, &bytes, &piece->length);
        if (parsing->has_cut_all)
            break;
        char *text = realloc(piece->text, 2 * ((size_t)piece->length + 1));
        if (!text)
            return fail_memory("the lines of a file");
        piece->text = memcpy(text, bytes, (size_t)piece->length);
        text[piece->length] = '\0';
        room -= piece->length;
    }
    return SLUICE_OK;
}

static sluice_status take_pieces(struct parsing *parsing, struct batch *batch)
{
    sluice_status status = SLUICE_OK;
    for (int k = 0; !status && k < batch->count; k++)
        status = take_piece(parsing, batch->parser, &batch->pieces[k]);
    batch->count = 0;
    return status;
}

static sluice_status run_slice(void *context, int64_t index)
{
    struct parsing *parsing = context;
    if (index > 0) {
        try_piece(parsing->grammar, parsing->trying->parser, &parsing->trying->pieces[index - 1]);
        return SLUICE_OK;
    }
    const sluice_status status = take_pieces(parsing, parsing->tried);
    return status ? status
                  : cut_pieces(parsing, parsing->tried, parsing->threads * PIECES_A_THREAD);
}

static sluice_status run_round(struct parsing *parsing, sluice_task *task)
{
    struct batch *cut = parsing->tried;
    parsing->tried = parsing->trying;
    parsing->trying = cut;
    memcpy(cut->parser, parsing->parser, parsing->grammar->parser_bytes);
    if (task)
        return sluice_task_slices(task, 1 + cut->count, run_slice, parsing);
    sluice_status status = SLUICE_OK;
    for (int index = 0; !status && index <= cut->count; index++)
        status = run_slice(parsing, index);
    return status;
}

/* It leaves the source's last lines, and those before a fault in reading it. */
static sluice_status parse_pieces(struct parsing *parsing, sluice_task *task)
{
    for (int k = 0; k < COUNT_OF(parsing->batches); k++) {
        parsing->batches[k].parser = malloc(parsing->grammar->parser_bytes);
        if (!parsing->batches[k].parser)
            return fail_memory("reading a text file");
    }
    parsing->trying = &parsing->batches[0];
    parsing->tried = &parsing->batches[1];

    /* The first lines show the layout, so no copy would get through them unchanged. */
    sluice_status status = cut_pieces(parsing, parsing->trying, 1);
    while (!status && (parsing->trying->count || parsing->tried->count))
        status = run_round(parsing, task);
    return status;
}

sluice_status lines_parse(struct source *source, const struct grammar *grammar,
                          struct parser *parser, struct crew crew)
{
    struct parsing *parsing = calloc(1, sizeof *parsing);
    if (!parsing)
        return fail_memory("reading a text file");
    parsing->source = source;
    parsing->grammar = grammar;
    parsing->parser = parser;
    parsing->threads = (int)min64(crew.threads, MOST_THREADS);

    sluice_status status = crew.threads > 1 ? parse_pieces(parsing, crew.task) : SLUICE_OK;
    if (!status)
        status = parse_in_earnest(parsing, source);

    for (struct batch *batch = parsing->batches; batch < parsing->batches + 2; batch++) {
        for (int k = 0; k < COUNT_OF(batch->pieces); k++) {
            free(batch->pieces[k].text);
            free(batch->pieces[k].numbers.values);
        }
        free(batch->parser);
    }
    free(parsing->numbers.values);
    free(parsing);
    return status;
}
