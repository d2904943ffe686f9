#include "oracle/literal.h"

#include <mpfr.h>

#include "oracle/base/parse.h"

enum { SIGNIFICAND_BITS = 64 };

static hu_status not_a_shape(hu_context *ctx, const char *text)
{
    return hu_fail(ctx, HU_INVALID, "'%s' is not a shape such as 1x3x224x224, or scalar", text);
}

static hu_status parse_lengths(hu_context *ctx, const char *text, hu_shape *shape)
{
    const char *cursor = text;
    hu_skip_spaces(&cursor);
    const char *closing = *cursor == '[' ? "]" : *cursor == '(' ? ")" : "";
    cursor += strlen(closing);
    /* Only brackets allow no lengths or a last comma: "2x" is likelier an unset shell variable. */
    while (!*closing || strcmp(cursor, closing) != 0) {
        int64_t length;
        const bool has_digits = strspn(cursor, "0123456789") > 0;
        const bool found = hu_scan_integer(&cursor, &length);
        if (has_digits && !found)
            return hu_fail(ctx, HU_LIMIT, "the shape is over the limit of 2^48 elements");
        if (!found || length < 0)
            return not_a_shape(ctx, text);
        if (shape->rank == HU_MAX_RANK)
            return hu_fail(ctx, HU_LIMIT, "the shape is over the limit of %d axes", HU_MAX_RANK);
        shape->dims[shape->rank++] = length;
        hu_skip_spaces(&cursor);
        if (!*cursor || !strchr("xX,", *cursor))
            break;
        cursor++;
        hu_skip_spaces(&cursor);
    }
    return strcmp(cursor, closing) == 0 ? HU_OK : not_a_shape(ctx, text);
}

hu_status hu_parse_shape(hu_context *ctx, const char *text, hu_shape *shape)
{
    *shape = (hu_shape){0};
    if (hu_same_name(text, "scalar"))
        return HU_OK;
    HU_TRY(parse_lengths(ctx, text, shape));
    return hu_shape_check(ctx, shape);
}

/* A number cut to its leading bits: +-significand * 2^exponent, and a little more if inexact. */
typedef struct number {
    bool is_nan;
    bool is_infinite;
    bool negative;
    bool inexact;
    uint64_t significand;
    int exponent;
} number;

/* MPFR takes memory for each digit. */
enum { LONGEST_NUMBER = 1 << 17 };

static bool read_number(const char *text, number *read)
{
    if (strlen(text) > LONGEST_NUMBER)
        return false;
    mpfr_t x;
    mpfr_init2(x, SIGNIFICAND_BITS);
    char *end;
    const int direction = mpfr_strtofr(x, text, &end, 0, MPFR_RNDZ);
    *read = (number){.is_nan = mpfr_nan_p(x),
                     .is_infinite = mpfr_inf_p(x),
                     .negative = mpfr_signbit(x),
                     .inexact = direction != 0};
    if (mpfr_regular_p(x)) {
        read->exponent = (int)(mpfr_get_exp(x) - SIGNIFICAND_BITS);
        mpfr_abs(x, x, MPFR_RNDZ);
        mpfr_set_exp(x, SIGNIFICAND_BITS);
        read->significand = mpfr_get_uj(x, MPFR_RNDZ);
    }
    mpfr_clear(x);
    return end != text && !*end;
}

hu_status hu_parse_real(hu_context *ctx, const char *text, const hu_format *format, uint64_t *bits)
{
    number x;
    if (!read_number(text, &x))
        return hu_fail(ctx, HU_INVALID, "'%s' is not a number", text);
    *bits = x.is_nan        ? hu_canonical_nan(format)
            : x.is_infinite ? hu_infinity(format, x.negative)
                            : hu_round_scaled(format, HU_NEAREST_EVEN, x.negative, x.significand,
                                              x.exponent, x.inexact);
    return HU_OK;
}

hu_status hu_parse_whole(hu_context *ctx, const char *text, hu_int128 *value)
{
    int truth;
    if (hu_find_choice(text, "false|true", &truth)) {
        *value = truth;
        return HU_OK;
    }
    number x;
    if (read_number(text, &x) && !x.is_nan && !x.is_infinite && !x.inexact && x.exponent <= 1 &&
        x.exponent > -SIGNIFICAND_BITS) {
        const hu_int128 doubled = (hu_int128)x.significand << 1;
        const hu_int128 magnitude = doubled >> (1 - x.exponent);
        *value = x.negative ? -magnitude : magnitude;
        if (magnitude << (1 - x.exponent) == doubled && magnitude <= (hu_int128)1 << 64)
            return HU_OK;
    }
    return hu_fail(ctx, HU_INVALID, "'%s' is not a whole number that fits 64 bits", text);
}

bool hu_holds_wholes(hu_dtype dtype, hu_int128 first, hu_int128 last)
{
    const hu_format *format = hu_dtype_format(dtype);
    if (format) {
        const hu_int128 reach = (hu_int128)1 << format->precision;
        return -reach <= first && last <= reach;
    }
    const hu_int128 values = dtype == HU_BOOL ? 2 : (hu_int128)1 << (8 * hu_dtype_size(dtype));
    const hu_int128 least = hu_dtype_is_signed_integer(dtype) ? -values / 2 : 0;
    return least <= first && last < least + values;
}

hu_status hu_parse_element(hu_context *ctx, const char *text, hu_dtype dtype, uint64_t *bits)
{
    const hu_format *format = hu_dtype_format(dtype);
    if (format)
        return hu_parse_real(ctx, text, format, bits);
    hu_int128 value;
    HU_TRY(hu_parse_whole(ctx, text, &value));
    if (!hu_holds_wholes(dtype, value, value))
        return hu_fail(ctx, HU_INVALID, "%s does not hold %s", hu_dtype_name(dtype), text);
    *bits = (uint64_t)value;
    return HU_OK;
}
