/* Arithmetic in any binary format up to float64, on doubles that hold its values. Each operation
 * rounds once, to nearest even. */
#ifndef HU_AUDIT_STUDY_ARITHMETIC_H
#define HU_AUDIT_STUDY_ARITHMETIC_H

#include "audit/study/rational.h"

typedef enum hu_study_kind {
    HU_STUDY_FLOAT32,
    HU_STUDY_FLOAT64,
    HU_STUDY_NARROW, /* within float32, so that rounding to float64 first changes nothing */
    HU_STUDY_OCP,    /* E4M3, whose last exponent holds numbers up to 448, and which has no Inf */
    HU_STUDY_WIDE
} hu_study_kind;

typedef struct hu_study_format {
    hu_format layout; /* without a name */
    hu_study_kind kind;
    char name[16];
} hu_study_format;

hu_study_format hu_study_format_of(const hu_format *format);

/* A float type's name, tf32, eXmY, or e4m3-ieee. */
hu_status hu_parse_study_format(hu_context *ctx, const char *name, hu_study_format *format);

double hu_study_largest(const hu_study_format *format);
double hu_study_round_slowly(const hu_study_format *format, double x);
double hu_study_fma(const hu_study_format *format, double a, double b, double addend);
double hu_study_divide(const hu_study_format *format, double a, double b);
double hu_study_round_rational(const hu_study_format *format, const hu_rational *x);

/* A number as strtod reads it, given what strtod makes of it. */
double hu_study_round_spelling(const hu_study_format *format, const char *spelling, double nearest);

static inline double hu_study_round(const hu_study_format *format, double x)
{
    return format->kind == HU_STUDY_FLOAT32   ? (float)x
           : format->kind == HU_STUDY_FLOAT64 ? x
                                              : hu_study_round_slowly(format, x);
}

static inline double hu_study_add(const hu_study_format *format, double a, double b)
{
    return format->kind == HU_STUDY_WIDE ? hu_study_fma(format, a, 1, b)
                                         : hu_study_round(format, a + b);
}

static inline double hu_study_multiply(const hu_study_format *format, double a, double b)
{
    return format->kind == HU_STUDY_WIDE ? hu_study_fma(format, a, b, -0.0)
                                         : hu_study_round(format, a * b);
}

/* Steps up from one value to another, within HU_ULP_LIMIT; NaN for a NaN against a number. */
double hu_study_steps(const hu_study_format *format, double from, double to);

/* With as few digits as tell it from its neighbours; in a short format, in full if that is short.
 */
hu_list_text hu_study_text(const hu_study_format *format, double value);
hu_list_text hu_study_bits_text(const hu_study_format *format, double value);

#endif
