/* A row that sums others would count them twice. */
#include <inttypes.h>

#include "io/numbers/spelling.h"

static bool is_among(hu_cell word, const char *const *words)
{
    word.length -= word.length > 0 && word.text[word.length - 1] == ':';
    while (*words && !hu_cell_is(word, *words))
        words++;
    return *words != NULL;
}

/* As in "Total", "Subtotal North" and "2024 total". */
static bool names_total(hu_cell cell)
{
    static const char *const totals[] = {
        "total",     "totals",        "subtotal",    "subtotals", "sub-total",  "sum",   "summe",
        "gesamt",    "zwischensumme", "gesamtsumme", "insgesamt", "sous-total", "somme", "totale",
        "subtotale", "totaal",        "subtotaal",   "suma",      "soma",       NULL};
    const char *first = memchr(cell.text, ' ', cell.length);
    if (!first)
        return is_among(cell, totals);
    const char *last = (const char *)memrchr(cell.text, ' ', cell.length) + 1;
    return is_among((hu_cell){cell.text, (size_t)(first - cell.text)}, totals) ||
           is_among((hu_cell){last, (size_t)(cell.text + cell.length - last)}, totals);
}

typedef struct labelled_row {
    hu_cell label; /* empty for a row of data */
    int64_t line;
} labelled_row;

/* Whether the row has a number that is read. A mean is taken for one only in the last row. */
static bool find_labels(hu_cells *row, int64_t column, labelled_row *total, labelled_row *mean)
{
    bool has_number = false;
    *total = *mean = (labelled_row){{""}, row->line};
    hu_cell cell;
    for (int64_t at = 0; hu_next_cell(row, &cell); at++) {
        if (at == column || column == HU_EVERY_COLUMN)
            has_number |= !hu_is_blank(cell);
        else if (names_total(cell))
            total->label = cell;
        else if (is_among(cell, (const char *const[]){"mean", "average", NULL}))
            mean->label = cell;
    }
    return has_number;
}

hu_status hu_check_totals(hu_context *ctx, const hu_column_options *options, hu_cells rows,
                          int64_t column)
{
    labelled_row doubted = {0};
    labelled_row last = {0};
    int64_t first_line = 0;
    bool has_data = false; /* if every row says Total, that is only what the data is about */
    do {
        labelled_row total, mean;
        HU_TRY(hu_check_cancelled(ctx));
        if (!find_labels(&rows, column, &total, &mean))
            continue;
        first_line = first_line ? first_line : total.line;
        last = total.label.length > 0 ? total : mean;
        has_data |= last.label.length == 0;
        if (total.label.length > 0 && doubted.line == 0 && total.line != options->first_line &&
            total.line != options->last_line)
            doubted = total;
    } while (hu_next_row(&rows));
    if (doubted.line == 0 && last.label.length > 0 && last.line != options->last_line)
        doubted = last;
    if (doubted.line == 0 || !has_data)
        return HU_OK;
    const int64_t line = doubted.line;
    hu_set_error(ctx, "line %" PRId64 " says '%s'", line, hu_cell_text(doubted.label).text);
    if (line == last.line)
        return hu_fail(ctx, HU_INVALID,
                       "%s; give --lines :%" PRId64 " to leave it out, or --lines :%" PRId64
                       " to add it",
                       ctx->error, line - 1, line);
    if (line == first_line)
        return hu_fail(ctx, HU_INVALID,
                       "%s; give --lines %" PRId64 ": to leave it out, or --lines %" PRId64
                       ": to add it",
                       ctx->error, line + 1, line);
    return hu_fail(ctx, HU_INVALID,
                   "%s, and would be added to the rows that it sums; delete such rows, or rename "
                   "them if they are data",
                   ctx->error);
}
