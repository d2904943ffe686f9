/* The inner loops that compare a result with the truth. Each takes one piece of HU_PIECE elements,
 * and leaves whatever is unusual to its caller's general code. */
#ifndef HU_ORACLE_FAST_COMPARE_KERNELS_H
#define HU_ORACLE_FAST_COMPARE_KERNELS_H

#include "oracle/fast/kernels.h"
#include "oracle/fast/survey.h"

enum { HU_PIECE = 256 };

/* ULP distances are first counted by class. Each below HU_LONE_STEPS is a class of its own, and the
 * others share one with those that have the same 8 leading bits, or nearly the same. */
enum { HU_LONE_STEPS = 1 << 12, HU_STEP_CLASSES = HU_LONE_STEPS + (54 - 12) * 128 };

/* Most distances are tiny, and additions to one count would wait for each other. So each below
 * HU_TINY_STEPS has HU_COPIES counts, after those of the classes. */
enum {
    HU_TINY_STEPS = 16,
    HU_COPIES = 8,
    HU_STEP_COUNTS = HU_STEP_CLASSES + HU_TINY_STEPS * HU_COPIES
};

/* Of a distance of HU_LONE_STEPS or more, from a float that has the leading bits of steps / 256. */
static inline uint32_t hu_class_of_leading(float leading)
{
    return HU_LONE_STEPS + (hu_float_bits(leading) >> 16) -
           (hu_float_bits(HU_LONE_STEPS / 256.0F) >> 16);
}

/* Below this, a number is well within the range of every float type. */
#define HU_WELL_IN_RANGE 65504.0

/* How an element stands to its centre. The first two are settled. */
typedef enum hu_screening { HU_SCREENED_IN, HU_SCREENED_OUT, HU_SCREENED_OPEN } hu_screening;

/* Elements with larger shares stay open, and so do those that are not finite. */
typedef struct hu_screen_limits {
    double share_in;
    double share_out;
    bool settles_lost; /* then an Inf or NaN is out, where a number well in range is right */
} hu_screen_limits;

/* An element's limit is max(allowed, 0) + absolute + relative * abs(centre). Its share is its error
 * over that limit or, where that is 0, over the spacing of floats at the centre. */
typedef struct hu_screened_piece {
    const hu_loose_float *got;
    const hu_loose_float *centres;
    const double *allowed;
    const double *further; /* how far past its limit an element is still open */
    double absolute;
    double relative;
    double leeway; /* the same, in spacings */
    hu_screen_limits most;
} hu_screened_piece;

typedef struct hu_screened_counts {
    int32_t differing_in;
    int32_t out;
    int32_t lost; /* of those out */
} hu_screened_counts;

/* What is added up over a sum's finite errors. A scaled error is one over its element's unit. */
typedef enum hu_moment {
    HU_FINITE_ERRORS,
    HU_SCALED_MAX, /* of their sizes */
    HU_SCALED_SUM,
    HU_SCALED_SQUARES,
    HU_ERROR_SQUARES,
    HU_ERROR_FOURTH_POWERS,
    HU_EXACT_SQUARES,
    HU_EXACT_FOURTH_POWERS,
    HU_MOMENTS
} hu_moment;

/* With an element's terms, magnitude and exact value, its unit is roundoff * magnitude + underflow,
 * and it is unremarkable up to ((terms + 1) * per_term + per_magnitude) * magnitude + per_exact *
 * abs(exact). */
typedef struct hu_error_scales {
    double roundoff;
    double underflow;
    double per_term;
    double per_magnitude;
    double per_exact;
} hu_error_scales;

typedef struct hu_compare_kernels {
    /* Gives the ULP distances, and returns how many elements have the same bits; or -1, if there is
     * a NaN or a distance above `most`. */
    int32_t (*measure_steps)(const hu_loose_uint32 *a, const hu_loose_uint32 *b, uint32_t most,
                             uint32_t *steps);
    void (*count_steps)(const uint32_t *steps, int64_t *counts);
    /* Whether each is from lows[k] to lows[k] + spans[k], for k = 0 or 1. */
    void (*find_steps)(const uint32_t *steps, const uint32_t *lows, const uint32_t *spans,
                       uint8_t *is_inside);
    hu_screened_counts (*screen)(const hu_screened_piece *piece, uint8_t *screenings);
    /* Takes up to HU_PIECE outputs, and reads whole vectors. Adds to each lane's moments, and sets
     * `remarkable` where an error is so, or is not finite. Returns whether any is. */
    bool (*measure_errors)(const hu_surveyed *outputs, const double *got,
                           const hu_error_scales *scales, double (*moments)[HU_MAX_LANES],
                           int64_t *remarkable);
} hu_compare_kernels;

#endif
