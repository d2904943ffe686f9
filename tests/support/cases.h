/* Seeded random uses of the summing operators, described without any of the product's code. */
#ifndef HU_TESTS_SUPPORT_CASES_H
#define HU_TESTS_SUPPORT_CASES_H

#include "tests/support/random_arrays.h"

/* The sums of the first OPERATIONS are plain. */
typedef enum operation {
    CONV,
    POOL,
    MEAN,
    SUM,
    MATMUL,
    OPERATIONS,
    GEMM = OPERATIONS,
    TRANSPOSED,
    CUMSUM,
    ALL_OPERATIONS
} operation;
typedef enum padding { PAD_GIVEN, PAD_SAME, PAD_SAME_LOWER, PAD_VALID } padding;
typedef enum weight_layout { OIHW, HWIO, OHWI, HWCM } weight_layout;

typedef struct sum_case {
    uint64_t seed;
    operation op;
    data_kind data;
    int input_count;
    array inputs[3];
    hu_dtype out_dtype;

    bool channels_last;
    weight_layout weights;
    padding pad_mode;
    int64_t pads[4]; /* top, left, bottom, right */
    int64_t kernel[2];
    int64_t stride[2];
    int64_t dilation[2];
    int64_t groups;
    bool ceil_mode;
    bool count_include_pad;
    int64_t divisor_override; /* or 0 */

    unsigned axes; /* a bit for each reduced axis */
    bool keepdims;

    float alpha;
    float beta;
    bool transposes[2];
    int64_t output_padding[2];
    int64_t running_axis;
    bool exclusive;
    bool reverse;
} sum_case;

/* The seed runs through the operations and the kinds of data first. A large case has about a
 * million terms: enough for several blocks, chunks and threads. */
sum_case case_from_seed(uint64_t seed, bool large);

/* The same for depthwise convolutions and pools, on larger planes. */
sum_case stencil_case_from_seed(uint64_t seed, bool large);

/* The same for the other operations, whose sums are not plain. */
sum_case further_case_from_seed(uint64_t seed, bool large);
void case_free(sum_case *c);

/* A job for the case, through the public API. */
hu_job *case_job(hu_context *ctx, const sum_case *c);

#endif
