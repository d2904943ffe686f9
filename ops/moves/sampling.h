/* Where the outputs of a nearest-neighbour resize lie on one axis of its input. */
#ifndef HU_OPS_MOVES_SAMPLING_H
#define HU_OPS_MOVES_SAMPLING_H

#include "oracle/base/context.h"

#define HU_TRANSFORM_NAMES                                                         \
    "half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|" \
    "tf_half_pixel_for_nn|tf_crop_and_resize"
typedef enum hu_transform {
    HU_HALF_PIXEL,
    HU_HALF_PIXEL_SYMMETRIC,
    HU_PYTORCH_HALF_PIXEL,
    HU_ALIGN_CORNERS,
    HU_ASYMMETRIC,
    HU_TF_HALF_PIXEL,
    HU_TF_CROP
} hu_transform;

#define HU_NEAREST_NAMES "round_prefer_floor|round_prefer_ceil|floor|ceil"
typedef enum hu_nearest { HU_PREFER_FLOOR, HU_PREFER_CEIL, HU_FLOOR, HU_CEIL } hu_nearest;

typedef struct hu_sampling {
    hu_transform transform;
    hu_nearest nearest;
    int64_t inputs;
    int64_t outputs;
    double numerator; /* of the scale, which is this exact quotient */
    double denominator;
    double from; /* the region of HU_TF_CROP, in which the whole axis is 0 to 1 */
    double to;
} hu_sampling;

/* The exact floor of inputs * scale + addend. It saturates. */
int64_t hu_scaled_length(const hu_sampling *axis, double addend);

/* The source of each output, decided exactly; -1 for one that lies outside a cropped input. */
hu_status hu_list_sources(hu_context *ctx, const hu_sampling *axis, int64_t *sources);

/* The sources that float32 arithmetic may give an output: low to high, and perhaps none. */
typedef struct hu_near_sources {
    int64_t low;
    int64_t high;
    bool may_be_outside;
} hu_near_sources;

hu_near_sources hu_near_sources_of(const hu_sampling *axis, int64_t output);

#endif
