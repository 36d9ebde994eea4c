/* Cutting one line of delimited text into cells, in place. */
#ifndef SLUICE_IO_CELLS_H
#define SLUICE_IO_CELLS_H

#include <stdbool.h>

/* End `line` where its comment starts. */
void cells_drop_comment(char *line);

/* The separator that `line` uses: ';', ',', a tab, or ' ' for any run of blanks. */
char cells_find_separator(const char *line);

/* Drop the separators and blanks at the end of `line`, and return the cursor for cells_next(). */
char *cells_start(char *line, char separator);

/* The next cell, without its blanks and quotes, or NULL after the last. */
char *cells_next(char **cursor, char separator);

/* The cell is a word that could name a column: no number, and no mark of a missing one. */
bool cell_is_name(const char *cell);

#endif
