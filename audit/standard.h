/* What the elements of a function are held to: each has a centre, and a distance allowed from it.
 */
#ifndef HU_AUDIT_STANDARD_H
#define HU_AUDIT_STANDARD_H

#include <math.h>

#include "audit/audit.h"
#include "oracle/fast/compare_kernels.h"

typedef struct hu_function_case {
    hu_context *ctx;
    const hu_evaluated *evaluated;
    const hu_tensor *got; /* row-major, with at least one element */
    /* Float32 or float64, whichever honest arithmetic on these tensors is done in. */
    hu_dtype working;
} hu_function_case;

/* How a result is taken to have been computed. */
typedef struct hu_manner {
    const hu_format *inputs; /* those in `which` (1 << input) are rounded to this first; or NULL */
    hu_rounding rounding;
    unsigned which;
    const hu_format *arithmetic; /* NULL for the working type's */
    const hu_format *sums;       /* likewise */
    bool flushes;                /* subnormal inputs become zero, and are not rounded */
} hu_manner;

typedef struct hu_standard {
    bool exists; /* false if the manner rounds no input, or leaves inputs that are not valid */
    const hu_function_case *audited;
    const hu_format *output; /* NULL for integers */
    hu_tensor **inputs;
    hu_meaning meaning;
    hu_tensor *centres; /* of the working type, if the result rounds; else of the result's */
    hu_tensor *beyond;  /* in float64, where a centre has overflowed and the result has not */
    double *allowed;    /* NULL where the operator has no limit */
    int64_t first;      /* the elements that it is for */
    int64_t end;
    int64_t room;          /* for limits, while it has a part of them and no `one_pass`; else 0 */
    hu_one_pass *one_pass; /* NULL where it has no variance */
    double relative;       /* both are allowed on top */
    double absolute;
    hu_rounding leaving; /* how a result goes through a narrower format */
} hu_standard;

/* Free it even on failure. */
hu_status hu_standard_new(const hu_function_case *audited, const hu_manner *manner,
                          hu_standard *standard);
void hu_standard_free(hu_standard *standard);

/* The standard of the tensors' own precision. Where limits for more elements than `room` are due,
 * it has none of them yet, and keeps that room. While it has a part, a number whose centre has
 * overflowed is outside. */
hu_status hu_standard_in_parts(const hu_function_case *audited, int64_t room,
                               hu_standard *standard);

/* Each replaces the limits that it has: by the next part, which is empty if the operator can do
 * none; or by all. */
hu_status hu_standard_take_part(hu_standard *standard);
hu_status hu_standard_take_all(hu_standard *standard);

/* The distance that a float element is allowed. */
static inline double hu_standard_limit(const hu_standard *standard, int64_t index, double centre)
{
    const double allowed = standard->allowed ? standard->allowed[index - standard->first] : 0;
    const double own = allowed > 0 ? allowed : 0;
    return own + standard->absolute + (isfinite(centre) ? standard->relative * fabs(centre) : 0);
}

/* What passes of a float element, with a one-pass variance, before it is rounded to the output. */
typedef struct hu_leeway {
    double centre;
    double below;
    double above;
} hu_leeway;

hu_leeway hu_leeway_of(const hu_standard *standard, int64_t index);

/* How an element stands, best first. */
typedef enum hu_standing {
    HU_WITHIN,
    HU_WITHIN_ONE_PASS,
    HU_VARIANCE_LOST, /* a NaN, or a number far too large, that a one-pass variance can give */
    HU_OUTSIDE
} hu_standing;

/* With `through`, the result has been rounded to that format on its way to the output. */
hu_standing hu_standing_of(const hu_standard *standard, int64_t index, const hu_format *through);

/* Settles most elements of the piece from `first` on at once, if it is a whole one of float32:
 * those that are HU_WITHIN, and those that are HU_OUTSIDE with no liberty. Those that use more of
 * their limits than the two shares stay open. */
hu_screened_counts hu_screen_piece(const hu_standard *standard, int64_t first,
                                   hu_screen_limits most, uint8_t *screenings);

/* The same with `through`, for those that are HU_WITHIN. */
void hu_screen_piece_through(const hu_standard *standard, int64_t first, const hu_format *through,
                             uint8_t *screenings);

/* Whether a one-pass variance that has cancelled to nearly nothing could give the element. */
bool hu_may_be_magnified(const hu_standard *standard, int64_t index);

#endif
