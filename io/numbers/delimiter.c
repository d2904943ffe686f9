/* Finds what separates the cells. A comma or a space may also stand inside a number. */
#include <inttypes.h>

#include "io/numbers/spelling.h"

enum { SAMPLED_ROWS = 2000 };

/* The first rows, as one delimiter cuts them. */
typedef struct tally {
    int64_t with_digits;
    int64_t split;  /* into several cells, with a number among them */
    int64_t inside; /* of those, the rows where the delimiter could be part of the numbers */
    int64_t whole;  /* one number, and no delimiter */
    int64_t header_cells;
    hu_cells example; /* a row that is split */
} tally;

static hu_cell whole_row(hu_cells row)
{
    hu_cell cell = {""};
    row.delimiter = '\n';
    hu_next_cell(&row, &cell);
    return cell;
}

static bool is_inside_numbers(hu_cells row, char decimal)
{
    if (hu_is_number(whole_row(row), decimal))
        return true;
    if (row.delimiter != ',')
        return false;
    row.delimiter = ' ';
    bool has_comma = false;
    for (hu_cell cell; hu_next_cell(&row, &cell);) {
        if (!memchr(cell.text, ',', cell.length))
            continue;
        if (cell.text[0] == ',' || cell.text[cell.length - 1] == ',' ||
            !hu_is_number(cell, decimal))
            return false;
        has_comma = true;
    }
    return has_comma;
}

static tally tally_of(hu_cells rows, char delimiter, char decimal)
{
    tally found = {0};
    rows.delimiter = delimiter;
    for (int i = 0; i < SAMPLED_ROWS && hu_next_row(&rows); i++) {
        const hu_cells row = rows;
        int64_t cells = 0;
        bool has_number = false;
        for (hu_cell cell; hu_next_cell(&rows, &cell); cells++)
            has_number = has_number || hu_is_number(cell, 0);
        found.with_digits += has_number || row.at + strcspn(row.at, "0123456789\n") < rows.at - 1;
        if (!has_number && found.split + found.whole == 0)
            found.header_cells = cells;
        found.whole += has_number && cells == 1;
        if (has_number && cells > 1) {
            found.example = found.split++ == 0 ? row : found.example;
            found.inside += is_inside_numbers(row, decimal);
        }
    }
    return found;
}

static hu_status fail_ambiguous(hu_context *ctx, const tally *found)
{
    const bool is_comma = found->example.delimiter == ',';
    return hu_fail(
        ctx, HU_INVALID,
        "line %" PRId64 ": the %s in '%s' may separate cells, or be part of a number; "
        "for cells give --delimiter %s, and otherwise --decimal point or --decimal comma",
        found->example.line, is_comma ? "comma" : "space",
        hu_cell_text(whole_row(found->example)).text, is_comma ? "comma" : "space");
}

hu_status hu_find_delimiter(hu_context *ctx, const hu_column_options *options, hu_cells *start)
{
    for (const char *candidate = "\t;|, "; *candidate; candidate++) {
        const tally found = tally_of(*start, *candidate, options->decimal);
        /* Titles may have digits too. */
        if (found.split == 0 || (2 * found.split < found.with_digits &&
                                 (found.header_cells < 2 || found.whole >= found.split)))
            continue;
        start->delimiter = *candidate;
        if (found.inside < found.split)
            return HU_OK;
        if (found.whole > 0 || found.header_cells == 1)
            continue;
        if (found.header_cells > 1 && (*candidate == ',' || !options->decimal))
            return HU_OK;
        if (!options->decimal)
            return options->column ? HU_OK : fail_ambiguous(ctx, &found);
    }
    start->delimiter = '\n';
    return HU_OK;
}
