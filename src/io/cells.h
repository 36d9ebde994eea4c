/* Cutting one line of delimited text into cells, in place. */
#ifndef SLUICE_IO_CELLS_H
#define SLUICE_IO_CELLS_H

#include <stdbool.h>
#include <stdint.h>

/* End `line` where its comment starts. */
void cells_drop_comment(char *line);

/* The separator that `line` uses: ';', ',', a tab, or ' ' for any run of blanks. */
char cells_find_separator(const char *line);

/* Drop the separators and blanks at the end of `line`, and return the cursor for cells_next(). */
char *cells_start(char *line, char separator);

/* The next cell, without its blanks and quotes, or NULL after the last. */
char *cells_next(char **cursor, char separator);

/* The line has nothing but blanks and separators. */
bool cells_are_empty(const char *line);

/* The cell that cells_next() takes, or has taken, from `cursor` is in quotes. */
bool cell_is_quoted(const char *cursor);

/* The cell is a word that could name a column: no number, and no mark of a missing one. */
bool cell_is_name(const char *cell);

/* It is a number, or starts like one. */
bool cell_resembles_number(const char *cell);

/* It is digits, perhaps after a sign. */
bool cell_is_whole(const char *cell);

/* Its value if it is only digits, and else -1. */
int64_t cell_as_count(const char *cell);

#endif
