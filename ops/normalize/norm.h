/* What the layer, RMS, instance, group and batch normalizations share:
 * y = scale * (x - mean) / sqrt(variance + epsilon) + bias, with one mean and variance a row. */
#ifndef HU_OPS_NORMALIZE_NORM_H
#define HU_OPS_NORMALIZE_NORM_H

#include "ops/normalize/rows.h"

/* The operands of a row, in the order of the inputs after x. */
enum { HU_NORM_SCALE, HU_NORM_BIAS, HU_NORM_MEAN, HU_NORM_VARIANCE };

typedef enum hu_norm_output {
    HU_NORM_Y,
    HU_NORM_ROW_MEAN,
    HU_NORM_INVERSE_DEVIATION
} hu_norm_output;

typedef enum hu_statistics {
    HU_STATISTICS_OF_ROW,
    HU_STATISTICS_ABOUT_ZERO, /* the mean is 0, and the variance is the mean square */
    HU_STATISTICS_GIVEN
} hu_statistics;

typedef struct hu_norm {
    hu_tensor x;
    hu_tensor operands[HU_ROW_OPERANDS]; /* views of x's shape; without data if left out */
    unsigned along;
    hu_statistics statistics;
    double epsilon;
    hu_norm_output output;
    const hu_format *stash; /* in which ONNX lets a row be standardized, or NULL */
    bool has_float64;       /* among the inputs */
} hu_norm;

/* An operator's `detail`. `describe` validates the shapes, and fills in `operands`, `along` and
 * `statistics`; it may set `stash`, and reshape `x`. */
typedef struct hu_norm_kind {
    hu_status (*describe)(hu_context *ctx, const hu_call *call, hu_norm *norm);
    const hu_routine *routine;
} hu_norm_kind;

/* Every one has this attribute first. */
enum { HU_NORM_EPSILON };
#define HU_EPSILON_ATTRIBUTE \
    [HU_NORM_EPSILON] = {    \
        {"epsilon", "E", "added to the variance; it is a float32"}, HU_REAL, .defaults = {"1e-5"}}

#define HU_STASH_TYPE_ATTRIBUTE(help)                                                     \
    {                                                                                     \
        {"stash-type", "TYPE", help}, HU_TYPE, .defaults = { [HU_LIKE_ONNX] = "float32" } \
    }
#define HU_STASH_TYPE_HELP "a precision that the audit allows"

hu_status hu_read_stash_type(hu_context *ctx, const hu_value *given, hu_norm *norm);

/* For a variance that is computed about a computed mean, and for the others. */
extern const hu_routine hu_centring_routine, hu_norm_routine;

/* All of an `infer` but the type. */
hu_status hu_infer_norm(hu_context *ctx, const hu_call *call, hu_meaning *meaning);

/* The job points to the norm, also as its detail, and has no function yet. */
hu_status hu_norm_job(hu_context *ctx, const hu_call *call, hu_norm *norm, hu_row_job *job);

hu_status hu_limit_norm(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits);
hu_status hu_imitate_norm(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                          hu_tensor *output);
hu_status hu_saturate_norm(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                           hu_tensor *output);

/* Settle a row's y, or its one over sqrt(variance + epsilon). The job's detail is the norm. */
void hu_norm_row(hu_row *row);
void hu_inverse_deviation_row(hu_row *row);

/* Defines either, for hu_define_in_row. */
void hu_define_norm_row(hu_row *row);

#endif
