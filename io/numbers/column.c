/* Finds the header, the column and the decimal mark, and reads the numbers. */
#include <ctype.h>
#include <inttypes.h>

#include "io/numbers/spelling.h"
#include "oracle/base/integers.h"
#include "oracle/base/parse.h"

enum { SEARCHED_ROWS = 50, SURVEYED_COLUMNS = 4096, LISTED_COLUMNS = 12 };

typedef struct sheet {
    hu_context *ctx;
    const hu_column_options *options;
    bool is_typed;
    bool is_list; /* in brackets, so that it has no header and no columns */
    hu_cells start;
    hu_cells header; /* in its row, if there is one */
    hu_cells data;   /* in the first row */
    int64_t width;
    int64_t column;
    char decimal;

    /* Of the last pass over the column: */
    int64_t blanks;
    hu_cells last_row;
    struct witness {
        hu_cell cell;
        int64_t line;
    } needs_point, needs_comma, either;
} sheet;

typedef struct row_facts {
    int64_t width; /* up to the last cell that is not empty */
    int64_t cells;
    int64_t numbers;
} row_facts;

static row_facts facts_of(hu_cells row)
{
    row_facts facts = {0};
    for (hu_cell cell; hu_next_cell(&row, &cell);) {
        facts.cells++;
        facts.width = cell.length > 0 ? facts.cells : facts.width;
        facts.numbers += hu_is_number(cell, 0);
    }
    return facts;
}

static hu_cell cell_at(hu_cells row, int64_t column)
{
    for (hu_cell cell; hu_next_cell(&row, &cell); column--)
        if (column == 0)
            return cell;
    return (hu_cell){""};
}

/* Not a heading, but a number that went wrong: it has a digit, or is a spreadsheet's error. */
static bool may_be_value(hu_cell cell)
{
    return (cell.length > 0 && cell.text[0] == '#') ||
           strcspn(cell.text, "0123456789") < cell.length;
}

/* Whether a row without numbers is data even so, being like the header that is right above it. */
static bool continues_header(const sheet *s, hu_cells row, row_facts facts, int64_t line_above)
{
    const row_facts header = facts_of(s->header);
    const hu_cell first = cell_at(row, 0);
    if (!s->header.in_row || row.line != line_above + 1 || facts.cells != header.cells)
        return false;
    return facts.cells > 1 ? header.width == header.cells && row.delimiter != ' '
                           : hu_is_blank(first) || may_be_value(first);
}

/* The header is the last row above the numbers that does not continue another. Under a header with
 * blanks in its names, the count of cells says nothing. */
static hu_status find_data(sheet *s)
{
    int64_t line_above = 0;
    for (hu_cells rows = s->start; hu_next_row(&rows);) {
        const row_facts facts = facts_of(rows);
        const bool counts = rows.line >= s->options->first_line;
        if (facts.numbers > 0 && counts) {
            const int64_t header_cells = facts_of(s->header).cells;
            const bool is_title = rows.delimiter == ' ' ? header_cells != facts.cells
                                                        : header_cells == 1 && facts.width > 1;
            s->header.in_row &= !is_title;
            s->data = s->data.in_row && !is_title ? s->data : rows;
            s->width = s->header.in_row ? header_cells : facts.cells;
            return HU_OK;
        }
        if (facts.width == 0)
            continue;
        if (!continues_header(s, rows, facts, line_above)) {
            s->header = rows;
            s->data.in_row = false;
        } else if (!s->data.in_row && counts) {
            s->data = rows;
        }
        line_above = rows.line;
    }
    return hu_fail(s->ctx, HU_INVALID, "%s", s->is_typed ? "is not a number" : "holds no numbers");
}

static hu_status fail_listing(sheet *s, const bool *listed, const char *problem)
{
    hu_text list = {.ctx = s->ctx};
    int count = 0;
    const int64_t width = listed ? SURVEYED_COLUMNS : hu_min(s->width, SURVEYED_COLUMNS);
    for (int64_t column = 0; column < width; column++) {
        if ((listed && !listed[column]) || count++ >= LISTED_COLUMNS)
            continue;
        const hu_cell name = cell_at(s->header, column);
        hu_text_printf(&list, "%s%" PRId64, count > 1 ? ", " : "", column + 1);
        if (name.length > 0)
            hu_text_printf(&list, " ('%s')", hu_cell_text(name).text);
    }
    hu_set_error(s->ctx, "%s; give --column a name, a position, or all: %s%s", problem,
                 hu_text_string(&list), count > LISTED_COLUMNS ? ", ..." : "");
    hu_text_free(&list);
    return HU_INVALID;
}

/* The row that has the name is the header. */
static hu_status find_named_column(sheet *s)
{
    int searched = 0;
    for (hu_cells rows = s->header.in_row ? s->header : s->data; searched++ < SEARCHED_ROWS;) {
        const hu_cells row = rows;
        int matches = 0;
        int64_t column = 0;
        for (hu_cell cell; hu_next_cell(&rows, &cell); column++) {
            if (hu_cell_is(cell, s->options->column)) {
                s->column = column;
                matches++;
            }
        }
        /* Lower down, only a row without numbers can be a header. */
        if (matches > 0 && (searched == 1 || facts_of(row).numbers == 0)) {
            s->header = row;
            s->width = column;
            if (matches > 1)
                return fail_listing(s, NULL, "several columns have that name");
            while (hu_next_row(&rows) && rows.line < s->options->first_line)
                continue;
            s->data = rows;
            return HU_OK;
        }
        if (!hu_next_row(&rows))
            break;
    }
    return fail_listing(s, NULL, "has no such column");
}

/* Whether it holds only such cells as "2.5 kg": it may then be the one that was meant. */
static bool holds_quantities(const sheet *s, int64_t column)
{
    bool has_any = false;
    hu_cells rows = s->data;
    int seen = 0;
    do {
        const hu_cell cell = cell_at(rows, column);
        if (!hu_is_blank(cell) && !hu_is_quantity(cell))
            return false;
        has_any |= !hu_is_blank(cell);
    } while (++seen < SEARCHED_ROWS && hu_next_row(&rows));
    return has_any;
}

/* The only one that has numbers. A first column without a name is an index, as pandas writes. */
static hu_status find_only_column(sheet *s)
{
    bool has_numbers[SURVEYED_COLUMNS] = {0};
    int count = 0;
    const int64_t surveyed = hu_min(hu_max(s->width, facts_of(s->data).cells), SURVEYED_COLUMNS);
    int64_t rows_seen = 0;
    hu_cells rows = s->data;
    do {
        int64_t column = 0;
        for (hu_cell cell; column < surveyed && hu_next_cell(&rows, &cell); column++) {
            if (!has_numbers[column] && hu_is_number(cell, 0)) {
                has_numbers[column] = true;
                s->column = hu_max(s->column, column);
                count++;
            }
        }
        rows_seen++;
    } while (hu_next_row(&rows));
    if (count == 2 && has_numbers[0] && s->header.in_row && cell_at(s->header, 0).length == 0)
        count = 1;
    for (int64_t column = 0; column < surveyed && count == 1; column++) {
        if (!has_numbers[column] && holds_quantities(s, column)) {
            has_numbers[column] = true;
            count++;
        }
    }
    if (rows_seen == 1 && !s->header.in_row && facts_of(s->data).numbers > 1)
        s->column = HU_EVERY_COLUMN;
    else if (count != 1)
        return fail_listing(s, has_numbers, "has numbers in several columns");
    return HU_OK;
}

static hu_status find_column(sheet *s)
{
    const char *wanted = s->options->column;
    int64_t position;
    const char *rest = wanted;
    if (s->is_typed || s->is_list || (wanted && strcmp(wanted, "all") == 0)) {
        s->column = HU_EVERY_COLUMN;
    } else if (!wanted) {
        return find_only_column(s);
    } else if (hu_scan_integer(&rest, &position) && !*rest && position >= 1 &&
               position <= s->width) {
        s->column = position - 1;
    } else {
        return find_named_column(s);
    }
    return HU_OK;
}

static hu_status fail_cell(const sheet *s, hu_cell cell, int64_t line)
{
    const char *mark = !hu_is_number(cell, 0) ? ""
                       : s->decimal == '.'    ? " with a decimal point"
                                              : " with a decimal comma";
    if (s->is_typed)
        return hu_fail(s->ctx, HU_INVALID, "%s%s%sis not a number%s", s->width > 1 ? "'" : "",
                       s->width > 1 ? hu_cell_text(cell).text : "", s->width > 1 ? "' " : "", mark);
    return hu_fail(s->ctx, HU_INVALID,
                   "line %" PRId64 ": '%s' is not a number%s; --lines FIRST:LAST leaves out what "
                   "stands above or below the data",
                   line, hu_cell_text(cell).text, mark);
}

/* Notes what the cell says about the decimal mark. */
static hu_status weigh_cell(sheet *s, hu_cell cell, int64_t line)
{
    hu_spelling as_point, as_comma;
    const bool fits_point = hu_spell_number(cell, '.', &as_point);
    const bool fits_comma = hu_spell_number(cell, ',', &as_comma);
    if (!fits_point && !fits_comma)
        return fail_cell(s, cell, line);
    /* A lone 1.234 is in doubt only where decimal commas are at home. */
    const bool is_in_doubt = fits_point && fits_comma &&
                             strcmp(as_point.text, as_comma.text) != 0 &&
                             (s->start.delimiter == ';' || memchr(cell.text, ',', cell.length));
    struct witness *witness = !fits_comma   ? &s->needs_point
                              : !fits_point ? &s->needs_comma
                              : is_in_doubt ? &s->either
                                            : NULL;
    if (witness && witness->line == 0)
        *witness = (struct witness){cell, line};
    return HU_OK;
}

static hu_status add_cell(const sheet *s, hu_cell cell, int64_t line, hu_numbers *numbers)
{
    hu_spelling plain;
    if (!hu_spell_number(cell, s->decimal, &plain))
        return fail_cell(s, cell, line);
    hu_text_printf(&numbers->spellings, "%s\n", plain.text);
    numbers->count++;
    return numbers->spellings.status;
}

/* Without `numbers`, only weighs the cells. */
static hu_status read_row(sheet *s, hu_cells *row, hu_numbers *numbers)
{
    const hu_cells start = *row;
    int64_t column = 0;
    int64_t width = 0;
    bool has_number = false;
    for (hu_cell cell; hu_next_cell(row, &cell); column++) {
        width = cell.length > 0 ? column + 1 : width;
        if ((column != s->column && s->column != HU_EVERY_COLUMN) || hu_is_blank(cell))
            continue;
        HU_TRY(numbers ? add_cell(s, cell, row->line, numbers) : weigh_cell(s, cell, row->line));
        s->last_row = start;
        has_number = true;
    }
    s->blanks += numbers && !has_number && width > 0;
    if (s->column != HU_EVERY_COLUMN &&
        (width > s->width || (row->delimiter == ' ' && width < s->width)))
        return hu_fail(s->ctx, HU_INVALID,
                       "line %" PRId64 " has %" PRId64 " cell%s where %" PRId64 " %s expected; see "
                       "--delimiter and --lines, or take every number with --column all",
                       row->line, width, width == 1 ? "" : "s", s->width,
                       s->width == 1 ? "is" : "are");
    return hu_check_cancelled(s->ctx);
}

static hu_status read_rows(sheet *s, hu_numbers *numbers)
{
    hu_cells rows = s->data;
    do
        HU_TRY(read_row(s, &rows, numbers));
    while (hu_next_row(&rows));
    return HU_OK;
}

static hu_status find_decimal_mark(sheet *s)
{
    s->decimal = s->options->decimal;
    if (s->decimal)
        return HU_OK;
    HU_TRY(read_rows(s, NULL));
    if (s->needs_point.line > 0 && s->needs_comma.line > 0)
        return hu_fail(s->ctx, HU_INVALID,
                       "'%s' on line %" PRId64 " has a decimal point, but '%s' on line %" PRId64
                       " a decimal comma; if commas separate numbers, give --delimiter comma",
                       hu_cell_text(s->needs_point.cell).text, s->needs_point.line,
                       hu_cell_text(s->needs_comma.cell).text, s->needs_comma.line);
    if (s->needs_point.line + s->needs_comma.line == 0 && s->either.line > 0)
        return hu_fail(s->ctx, HU_INVALID,
                       "line %" PRId64
                       ": '%s' may have decimals or thousands; give --decimal point "
                       "or --decimal comma",
                       s->either.line, hu_cell_text(s->either.cell).text);
    s->decimal = s->needs_comma.line > 0 ? ',' : '.';
    return HU_OK;
}

static bool is_mistyped_number(hu_cell cell)
{
    int digits = 0;
    int letters = 0;
    for (size_t i = 0; i < cell.length; i++) {
        const bool is_letter = isalpha((unsigned char)cell.text[i]);
        if (is_letter && digits == 0)
            return false;
        letters += is_letter;
        digits += isdigit((unsigned char)cell.text[i]) != 0;
    }
    const bool is_full_width = cell.length >= 3 && memcmp(cell.text, "\uff10", 3) >= 0 &&
                               memcmp(cell.text, "\uff19", 3) <= 0;
    const bool is_error =
        cell.length > 1 && cell.text[0] == '#' && strchr("!?", cell.text[cell.length - 1]);
    return (digits > 0 && letters <= 2) || is_full_width || is_error;
}

static bool is_year(hu_cell cell)
{
    return cell.length == 4 && strspn(cell.text, "0123456789") >= 4 &&
           (memcmp(cell.text, "19", 2) == 0 || memcmp(cell.text, "20", 2) == 0);
}

/* "0,1,2", perhaps after an empty cell, is how pandas heads columns that have no names. */
static bool counts_columns(hu_cells row)
{
    int64_t count = 0;
    for (hu_cell cell; hu_next_cell(&row, &cell);) {
        const char *rest = cell.text;
        int64_t number;
        if (count == 0 && cell.length == 0)
            continue;
        if (!hu_scan_integer(&rest, &number) || rest != cell.text + cell.length ||
            number != count++)
            return false;
    }
    return count > 0;
}

/* A header may be a number that is mistyped, and a number may be a header. */
static hu_status check_first_row(const sheet *s)
{
    if (s->options->first_line > 0 || s->is_typed || s->is_list)
        return HU_OK;
    const int64_t column = hu_max(s->column, 0);
    const hu_cell name = cell_at(s->header, column);
    if (is_mistyped_number(name) && !(s->options->column && hu_cell_is(name, s->options->column)))
        return fail_cell(s, name, s->header.line);
    hu_cells second = s->data;
    const hu_cell first = cell_at(s->data, column);
    const bool may_be_heading = is_year(first) || (s->width > 1 && counts_columns(s->data));
    if (s->header.in_row || !may_be_heading || !hu_next_row(&second))
        return HU_OK;
    const hu_cell below = cell_at(second, s->column == HU_EVERY_COLUMN ? s->width - 1 : column);
    if (below.length <= strspn(below.text, "0123456789"))
        return HU_OK;
    return hu_fail(s->ctx, HU_INVALID,
                   "line %" PRId64 ": '%s' may be a heading or a number; give --lines %" PRId64
                   ": or --lines %" PRId64 ":",
                   s->data.line, hu_cell_text(first).text, s->data.line + 1, s->data.line);
}

static void note_reading(const sheet *s, const char *name, hu_text *notes)
{
    hu_text_append_clean(notes, name);
    hu_text_printf(notes, ": ");
    const hu_cell heading = cell_at(s->header, s->column);
    if (heading.length > 0 || (s->width > 1 && s->column != HU_EVERY_COLUMN)) {
        hu_text_printf(notes, "column %" PRId64 "%s", s->column + 1, heading.length ? " (" : "");
        if (heading.length > 0)
            hu_text_quote(notes, hu_cell_text(heading).text);
        hu_text_printf(notes, "%s, ", heading.length ? ")" : "");
    }
    if (s->last_row.line > s->data.line)
        hu_text_printf(notes, "lines %" PRId64 " to %" PRId64, s->data.line, s->last_row.line);
    else
        hu_text_printf(notes, "line %" PRId64, s->data.line);
    if (s->decimal == ',')
        hu_text_printf(notes, ", with decimal commas");
    if (s->blanks > 0)
        hu_text_printf(notes, ", without %" PRId64 " blank cell%s", s->blanks,
                       s->blanks == 1 ? "" : "s");
    hu_text_printf(notes, "\n");
}

static hu_status find_start(sheet *s, const hu_text *text)
{
    const hu_column_options *options = s->options;
    s->start =
        (hu_cells){text->data, text->data + text->length, options->delimiter, options->last_line};
    /* Excel's way to name the delimiter. */
    if (strncasecmp(text->data, "sep=", 4) == 0 && text->data[4] != '\n' && text->data[5] == '\n') {
        s->start.at += 6;
        s->start.lines_passed = 1;
        if (!options->delimiter)
            s->start.delimiter = text->data[4];
    }
    if (s->start.delimiter)
        return HU_OK;
    hu_cells sample = s->start; /* from the header on */
    sample.delimiter = '\n';
    for (hu_cells next = sample; hu_next_row(&next) && next.line < options->first_line - 1;) {
        for (hu_cell cell; hu_next_cell(&next, &cell);)
            continue;
        sample = next;
    }
    HU_TRY(hu_find_delimiter(s->ctx, options, &sample));
    s->start.delimiter = sample.delimiter;
    return HU_OK;
}

static hu_status read_sheet(sheet *s, const hu_bytes *file, hu_text *text, hu_numbers *numbers)
{
    HU_TRY(hu_decode_text(file, text));
    s->is_list = hu_unwrap_list(text, s->is_typed) && !s->options->column;
    HU_TRY(find_start(s, text));
    HU_TRY(find_data(s));
    if ((s->is_typed || (s->is_list && s->options->first_line == 0)) && hu_next_row(&s->start)) {
        s->data = s->start;
        s->header.in_row = false;
    }
    HU_TRY(find_column(s));
    HU_TRY(check_first_row(s));
    HU_TRY(find_decimal_mark(s));
    HU_TRY(read_rows(s, numbers));
    return s->last_row.line > 0 ? hu_check_totals(s->ctx, s->options, s->data, s->column)
                                : hu_fail(s->ctx, HU_INVALID, "that column holds no numbers");
}

static hu_status read_named(sheet *s, const hu_bytes *file, const char *name, hu_numbers *numbers)
{
    hu_text text = {.ctx = s->ctx};
    const hu_status status = read_sheet(s, file, &text, numbers);
    if (status == HU_OK && !s->is_typed)
        note_reading(s, name, &numbers->notes);
    hu_text_free(&text);
    if (status == HU_INVALID)
        return hu_fail_within(s->ctx, status, "%.200s", name);
    return status == HU_OK ? numbers->notes.status : status;
}

hu_status hu_read_numbers(const hu_bytes *file, const char *name, const hu_column_options *options,
                          hu_numbers *numbers)
{
    return read_named(&(sheet){numbers->notes.ctx, options}, file, name, numbers);
}

hu_status hu_read_typed_numbers(const char *word, const hu_column_options *options,
                                hu_numbers *numbers)
{
    const hu_column_options marks = {NULL, options->delimiter, options->decimal};
    sheet s = {numbers->notes.ctx, &marks, true, .decimal = '.'};
    /* The shell cuts "1, 2, 3" into words that end in a comma. */
    const size_t length = strlen(word);
    const hu_cell cell = {word, length - (length > 1 && word[length - 1] == ',')};
    if (options->decimal != ',' && strcspn(word, ", ") == cell.length && hu_is_number(cell, '.'))
        return add_cell(&s, cell, 1, numbers);
    return read_named(&s, &(hu_bytes){(unsigned char *)word, cell.length}, word, numbers);
}
