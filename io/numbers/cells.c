#include "io/numbers/cells.h"

#include <stdio.h>

/* The length of the blank at `at`, or 0. */
static size_t blank_at(const hu_cells *cells, const char *at)
{
    if (*at == ' ' || (*at == '\t' && cells->delimiter != '\t'))
        return 1;
    return at[0] == '\xc2' && at[1] == '\xa0' ? 2 : 0;
}

static const char *past_blanks(const hu_cells *cells, const char *at)
{
    for (size_t length; (length = blank_at(cells, at)) > 0;)
        at += length;
    return at;
}

static bool ends_cell(const hu_cells *cells, char byte)
{
    return byte == '\n' || byte == cells->delimiter || (cells->delimiter == ' ' && byte == '\t');
}

bool hu_next_row(hu_cells *cells)
{
    for (hu_cell rest; hu_next_cell(cells, &rest);)
        continue;
    while (cells->at < cells->end &&
           (cells->last_line == 0 || cells->lines_passed < cells->last_line)) {
        const char *first = past_blanks(cells, cells->at);
        cells->line = cells->lines_passed + 1;
        cells->in_row = *first != '\n' && !(*first == '#' && strchr(" #\n", first[1]));
        if (cells->in_row)
            return true;
        cells->at = strchr(first, '\n') + 1;
        cells->lines_passed++;
    }
    return false;
}

/* The quote that closes the cell, or NULL if the cell is not one quoted text. */
static const char *closing_quote(const hu_cells *cells, const char *opening)
{
    const char *quote = opening;
    while ((quote = memchr(quote + 1, '"', (size_t)(cells->end - quote - 1))) && quote[1] == '"')
        quote++;
    return quote && (ends_cell(cells, quote[1]) || ends_cell(cells, *past_blanks(cells, quote + 1)))
               ? quote
               : NULL;
}

bool hu_next_cell(hu_cells *cells, hu_cell *cell)
{
    if (!cells->in_row)
        return false;
    const char *first = past_blanks(cells, cells->at);
    const char *last = *first == '"' ? closing_quote(cells, first) : NULL;
    const char *next = last ? last + 1 : first;
    while (!ends_cell(cells, *next))
        next++;
    if (last) {
        for (const char *at = first; at < last; at++)
            cells->lines_passed += *at == '\n';
        first = past_blanks(cells, first + 1);
    } else {
        last = next;
    }
    while (last > first &&
           (blank_at(cells, last - 1) == 1 || (last - first > 1 && blank_at(cells, last - 2) == 2)))
        last -= last[-1] == '\xa0' ? 2 : 1;
    *cell = (hu_cell){first, (size_t)(last - first)};
    if (cells->delimiter == ' ' && *past_blanks(cells, next) == '\n')
        next = past_blanks(cells, next);
    cells->in_row = *next != '\n';
    cells->lines_passed += !cells->in_row;
    cells->at = next + 1;
    return true;
}

hu_list_text hu_cell_text(hu_cell cell)
{
    enum { SHOWN = 48 };
    size_t length = cell.length < SHOWN ? cell.length : SHOWN;
    while (length > 0 && length < cell.length && (cell.text[length] & 0xc0) == 0x80)
        length--;
    hu_list_text shown;
    snprintf(shown.text, sizeof shown.text, "%.*s%s", (int)length, cell.text,
             length < cell.length ? "..." : "");
    return shown;
}
