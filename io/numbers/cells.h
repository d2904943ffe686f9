/* Goes through the rows of a text, and the cells of each. Copy it to look ahead. */
#ifndef HU_IO_NUMBERS_CELLS_H
#define HU_IO_NUMBERS_CELLS_H

#include <string.h>
#include <strings.h>

#include "io/numbers/numbers.h"

/* Without its quotes, and the blanks around it. */
typedef struct hu_cell {
    const char *text;
    size_t length;
} hu_cell;

/* Set the first group, and leave the rest zero. Every line ends in '\n'. */
typedef struct hu_cells {
    const char *at;
    const char *end;
    char delimiter;
    int64_t last_line; /* 0 for all */

    int64_t lines_passed;
    int64_t line; /* where the row starts, from 1 */
    bool in_row;
} hu_cells;

/* Passes over empty lines, and comments that start with "# ". */
bool hu_next_row(hu_cells *cells);
bool hu_next_cell(hu_cells *cells, hu_cell *cell);

/* In any case. */
static inline bool hu_cell_is(hu_cell cell, const char *word)
{
    return cell.length == strlen(word) && strncasecmp(cell.text, word, cell.length) == 0;
}

/* The start of a cell, for use inside a printf call. */
hu_list_text hu_cell_text(hu_cell cell);

/* A file as UTF-8, with '\n' at the end of every line. Free the text even on failure. */
hu_status hu_decode_text(const hu_bytes *file, hu_text *text);

/* Whether the text is one list in brackets, as in "[1, 2]" or "tensor([[1.], [2.]])". If so, or if
 * it may be a part of one, what is around the numbers is made blank. */
bool hu_unwrap_list(hu_text *text, bool may_be_part);

/* Sets the delimiter of `start`, which is before the first row that counts. */
hu_status hu_find_delimiter(hu_context *ctx, const hu_column_options *options, hu_cells *start);

enum { HU_EVERY_COLUMN = -1 };

/* Refuses a row called Total or the like, unless the options name its line. `rows` is in the first
 * row of data. */
hu_status hu_check_totals(hu_context *ctx, const hu_column_options *options, hu_cells rows,
                          int64_t column);

#endif
