#include "audit/study/binary.h"

#include <limits.h>

#include "oracle/base/integers.h"

enum {
    NEAR = 12,   /* columns that are added to reach the binary point */
    WIDEST = 64, /* beyond which runs of equal columns are left out */
    CONTEXT = 3, /* columns that stay at each end of such a run */
    DIGITS = 24  /* in decimal */
};

/* Columns go by their power of two. */
typedef struct board {
    const hu_binary_row *rows;
    int count;
    long tops[HU_MOST_BINARY_ROWS]; /* of each row's digits; below `lows` if it has none */
    long lows[HU_MOST_BINARY_ROWS];
    long top;
    long low;
    long last_kept;
    bool has_point;
    mpz_t magnitudes[HU_MOST_BINARY_ROWS];
    long scales[HU_MOST_BINARY_ROWS]; /* the column of each magnitude's bit 0 */
} board;

static char digit_at(const board *b, int row, long column)
{
    if (column > b->tops[row] || column < b->lows[row])
        return ' ';
    return column >= b->scales[row] &&
                   mpz_tstbit(b->magnitudes[row], (mp_bitcnt_t)(column - b->scales[row]))
               ? '1'
               : '0';
}

static void measure_rows(board *b)
{
    b->top = LONG_MIN;
    b->low = LONG_MAX;
    for (int row = 0; row < b->count; row++) {
        const hu_rational *x = &b->rows[row].value;
        mpz_init(b->magnitudes[row]);
        b->tops[row] = LONG_MIN;
        b->lows[row] = LONG_MAX;
        if (x->special != 0 || mpq_sgn(x->value) == 0)
            continue;
        mpz_abs(b->magnitudes[row], mpq_numref(x->value));
        b->scales[row] = -(long)mpz_scan1(mpq_denref(x->value), 0);
        b->tops[row] = b->scales[row] + (long)mpz_sizeinbase(b->magnitudes[row], 2) - 1;
        b->lows[row] = b->scales[row] + (long)mpz_scan1(b->magnitudes[row], 0);
        b->top = hu_max(b->top, b->tops[row]);
        b->low = hu_min(b->low, b->lows[row]);
    }
}

/* Rows are filled out with zeros to the last bit that is kept, and to the point. */
static void lay_out(board *b, int exact, const hu_format *format)
{
    if (b->top < b->low)
        b->top = b->low = 0;
    b->last_kept = b->tops[exact] == LONG_MIN
                       ? LONG_MIN
                       : hu_max(b->tops[exact], hu_min_exponent(format)) - format->precision + 1;
    const bool is_cut = b->last_kept > b->low;
    if (is_cut)
        b->top = hu_max(b->top, b->last_kept);
    b->has_point = b->low <= NEAR && b->top >= -NEAR;
    if (b->has_point) {
        b->top = hu_max(b->top, 0);
        b->low = hu_min(b->low, 0);
    }
    const long filled_to = hu_max(b->last_kept, b->low);
    for (int row = 0; row < b->count; row++) {
        if (b->rows[row].value.special != 0)
            continue;
        const bool is_zero = b->tops[row] == LONG_MIN;
        b->lows[row] = hu_min(b->lows[row], b->has_point ? hu_min(filled_to, 0) : filled_to);
        b->tops[row] = b->has_point ? hu_max(b->tops[row], 0) : is_zero ? filled_to : b->tops[row];
    }
}

static bool has_bar_after(const board *b, long column)
{
    return column == b->last_kept && column > b->low;
}

static bool has_point_after(const board *b, long column)
{
    return b->has_point && column == 0 && b->low < 0;
}

/* How many columns from this one on look alike, with no mark among them. */
static long run_from(const board *b, long first)
{
    long column = first;
    for (; column > b->low && !has_bar_after(b, column) && !has_point_after(b, column); column--)
        for (int row = 0; row < b->count; row++)
            if (digit_at(b, row, column - 1) != digit_at(b, row, first))
                return first - column + 1;
    return first - column + 1;
}

static void write_digits(const board *b, int row, hu_text *text)
{
    const bool is_negative = mpq_sgn(b->rows[row].value.value) < 0;
    hu_text_printf(text, "%c", is_negative && b->tops[row] == b->top ? '-' : ' ');
    for (long column = b->top; column >= b->low;) {
        const long run = run_from(b, column);
        const bool skips = b->top - b->low >= WIDEST && run > 3L * CONTEXT;
        const char digit = digit_at(b, row, column);
        for (long i = 0; i < (skips ? 3L * CONTEXT : run); i++)
            hu_text_printf(text, "%c", skips && i / CONTEXT == 1 && digit != ' ' ? ':' : digit);
        column -= run;
        if (has_point_after(b, column + 1))
            hu_text_printf(text, "%c", digit == ' ' || b->lows[row] == 0 ? ' ' : '.');
        if (has_bar_after(b, column + 1))
            hu_text_printf(text, "|");
        if (is_negative && b->tops[row] == column && text->status == HU_OK)
            text->data[text->length - 1 - has_bar_after(b, column + 1)] = '-';
    }
}

void hu_render_binary(const hu_binary_row *rows, int count, int exact, const hu_format *format,
                      hu_text *text)
{
    board b = {rows, count};
    measure_rows(&b);
    lay_out(&b, exact, format);
    int width = 0;
    for (int row = 0; row < count; row++)
        width = (int)hu_max(width, (int64_t)strlen(rows[row].name));
    for (int row = 0; row < count; row++) {
        hu_text_printf(text, "  %-*s ", width, rows[row].name);
        write_digits(&b, row, text);
        if (!b.has_point)
            hu_text_printf(text, " * 2^%ld", b.low);
        hu_text_printf(text, "   %s%s\n", hu_rational_text(&rows[row].value, DIGITS).text,
                       rows[row].remark ? rows[row].remark : "");
    }
    for (int row = 0; row < count; row++)
        mpz_clear(b.magnitudes[row]);
}
