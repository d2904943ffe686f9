#include "audit/study/arithmetic.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "io/numbers/spelling.h"
#include "oracle/base/parse.h"
#include "oracle/elementary/rounding.h"
#include "oracle/ulp.h"

/* From OCP_HALVED on, a value of E4M3 is twice one of the IEEE format of the same widths. */
enum { OCP_HALVED = 128, OCP_LARGEST = 448, OCP_NAN = 0x7f };

hu_study_format hu_study_format_of(const hu_format *format)
{
    hu_study_format made = {{NULL, format->precision, format->exponent_bits},
                            hu_format_holds(format, &hu_float64)    ? HU_STUDY_FLOAT64
                            : !hu_format_holds(&hu_float32, format) ? HU_STUDY_WIDE
                            : hu_format_holds(format, &hu_float32)  ? HU_STUDY_FLOAT32
                                                                    : HU_STUDY_NARROW};
    snprintf(made.name, sizeof made.name, "%s", format->name);
    return made;
}

static bool takes_field(const char **cursor, char letter, int64_t *width)
{
    if ((**cursor | 0x20) != letter || (*cursor)[1] < '0' || (*cursor)[1] > '9')
        return false;
    ++*cursor;
    return hu_scan_integer(cursor, width);
}

hu_status hu_parse_study_format(hu_context *ctx, const char *name, hu_study_format *format)
{
    hu_dtype dtype;
    const hu_format *known = hu_find_dtype(name, &dtype)        ? hu_dtype_format(dtype)
                             : hu_same_name(name, hu_tf32.name) ? &hu_tf32
                                                                : NULL;
    if (known) {
        *format = hu_study_format_of(known);
        return HU_OK;
    }
    const char *rest = name + (strncasecmp(name, "float8_", 7) == 0 ? 7 : 0);
    int64_t exponent, fraction;
    const bool has_fields =
        takes_field(&rest, 'e', &exponent) && takes_field(&rest, 'm', &fraction);
    const bool is_e4m3 = has_fields && exponent == 4 && fraction == 3;
    /* ml_dtypes calls the IEEE one float8_e4m3. */
    const bool is_ocp = is_e4m3 && (hu_same_name(rest, "fn") || hu_same_name(name, "e4m3"));
    if (!has_fields || (*rest && !is_ocp && !hu_same_name(rest, "-ieee")))
        return hu_fail(ctx, HU_INVALID,
                       "'%s' is not one of float64|float32|float16|bfloat16|tf32|e4m3|e5m2|eXmY",
                       name);
    if (exponent < 2 || exponent > 11 || fraction < 1 || fraction > 52)
        return hu_fail(ctx, HU_INVALID,
                       "'%s': eXmY has 2 to 11 bits of exponent, and 1 to 52 of fraction", name);
    char spelled[sizeof format->name];
    snprintf(spelled, sizeof spelled, "e%dm%d%s", (int)exponent, (int)fraction,
             is_e4m3 && !is_ocp ? "-ieee" : "");
    *format = hu_study_format_of(&(hu_format){spelled, (int)fraction + 1, (int)exponent});
    format->kind = is_ocp ? HU_STUDY_OCP : format->kind;
    return HU_OK;
}

double hu_study_largest(const hu_study_format *format)
{
    return format->kind == HU_STUDY_OCP ? OCP_LARGEST : hu_largest_value(&format->layout);
}

static bool is_halved(const hu_study_format *format, double x)
{
    return format->kind == HU_STUDY_OCP && fabs(x) >= OCP_HALVED;
}

static double doubled(double half)
{
    return fabs(2 * half) <= OCP_LARGEST ? 2 * half : NAN;
}

double hu_study_round_slowly(const hu_study_format *format, double x)
{
    return is_halved(format, x) ? doubled(hu_round_to(&format->layout, HU_NEAREST_EVEN, x / 2))
                                : hu_round_to(&format->layout, HU_NEAREST_EVEN, x);
}

static double round_mpfr(const hu_study_format *format, mpfr_ptr x, int ternary)
{
    const bool halves = format->kind == HU_STUDY_OCP && is_halved(format, mpfr_get_d(x, MPFR_RNDZ));
    mpfr_div_2ui(x, x, halves, MPFR_RNDN);
    const double rounded = hu_decode(&format->layout, hu_round_mpfr(&format->layout, x, ternary));
    return halves ? doubled(rounded) : rounded;
}

double hu_study_fma(const hu_study_format *format, double a, double b, double addend)
{
    if (format->kind == HU_STUDY_FLOAT32)
        return fmaf((float)a, (float)b, (float)addend);
    if (format->kind == HU_STUDY_FLOAT64)
        return fma(a, b, addend);
    MPFR_DECL_INIT(product, 2 * 53);
    MPFR_DECL_INIT(sum, 64);
    mpfr_set_d(product, a, MPFR_RNDN);
    mpfr_mul_d(product, product, b, MPFR_RNDN);
    return round_mpfr(format, sum, mpfr_add_d(sum, product, addend, MPFR_RNDN));
}

double hu_study_divide(const hu_study_format *format, double a, double b)
{
    if (format->kind != HU_STUDY_WIDE)
        return hu_study_round(format, a / b);
    MPFR_DECL_INIT(x, 64);
    mpfr_set_d(x, a, MPFR_RNDN);
    return round_mpfr(format, x, mpfr_div_d(x, x, b, MPFR_RNDN));
}

double hu_study_round_rational(const hu_study_format *format, const hu_rational *x)
{
    if (x->special != 0)
        return hu_study_round(format, x->special);
    MPFR_DECL_INIT(near, 64);
    return round_mpfr(format, near, mpfr_set_q(near, x->value, MPFR_RNDN));
}

/* Rounding is monotonic, and the number lies between the neighbours of the nearest double. */
double hu_study_round_spelling(const hu_study_format *format, const char *spelling, double nearest)
{
    if (format->kind == HU_STUDY_FLOAT64 ||
        hu_study_round(format, nextafter(nearest, -INFINITY)) ==
            hu_study_round(format, nextafter(nearest, INFINITY)))
        return hu_study_round(format, nearest);
    char copy[HU_LONGEST_NUMBER + 1]; /* MPFR measures the whole string */
    snprintf(copy, sizeof copy, "%.*s", (int)strcspn(spelling, "\n"), spelling);
    MPFR_DECL_INIT(x, 64);
    return round_mpfr(format, x, mpfr_strtofr(x, copy, NULL, 0, MPFR_RNDN));
}

static uint64_t bits_of(const hu_study_format *format, double value)
{
    if (format->kind == HU_STUDY_OCP && isnan(value))
        return OCP_NAN;
    return is_halved(format, value)
               ? hu_encode(&format->layout, value / 2) + (1U << (format->layout.precision - 1))
               : hu_encode(&format->layout, value);
}

double hu_study_steps(const hu_study_format *format, double from, double to)
{
    if (isnan(from) || isnan(to))
        return isnan(from) && isnan(to) ? 0 : NAN;
    const int64_t start = (int64_t)bits_of(format, fabs(from));
    const int64_t end = (int64_t)bits_of(format, fabs(to));
    const double outward =
        (from < 0) == (to < 0) ? (double)(end - start) : (double)end + (double)start;
    return copysign(fmin(fabs(outward), (double)HU_ULP_LIMIT), to < from ? -1 : 1);
}

hu_list_text hu_study_text(const hu_study_format *format, double value)
{
    hu_list_text shown;
    if (!isfinite(value)) {
        snprintf(shown.text, sizeof shown.text, "%s", hu_special_text(value));
        return shown;
    }
    snprintf(shown.text, sizeof shown.text, "%.12g", value);
    if ((format->layout.precision <= 11 || value == floor(value)) && !strchr(shown.text, 'e') &&
        hu_grain(value) >= 0x1p-12 && strtod(shown.text, NULL) == value)
        return shown;
    for (int digits = format->layout.precision <= 8 ? 4 : 1; digits <= 17; digits++) {
        snprintf(shown.text, sizeof shown.text, "%.*g", digits, value);
        if (hu_study_round_spelling(format, shown.text, strtod(shown.text, NULL)) == value)
            break;
    }
    return shown;
}

hu_list_text hu_study_bits_text(const hu_study_format *format, double value)
{
    hu_list_text shown;
    snprintf(shown.text, sizeof shown.text, "0x%0*" PRIx64,
             (format->layout.precision + format->layout.exponent_bits + 3) / 4,
             bits_of(format, value));
    return shown;
}
