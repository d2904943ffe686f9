/* What the host hands to our kernels. Both the C compiler and nvcc read this. */
#ifndef HU_CUDA_CHECK_KERNELS_ARGUMENTS_H
#define HU_CUDA_CHECK_KERNELS_ARGUMENTS_H

#include <stdint.h>

enum {
    HU_WARP_THREADS = 32,
    HU_TREE_THREADS = 128, /* the block size of block-tree, which is part of its order */
    HU_ATOMIC_PARTS = 4,
    HU_KERNEL_RANK = 16,
    HU_KERNEL_WINDOWS = 3,
    HU_INNER_WINDOW = HU_KERNEL_WINDOWS - 1
};

/* The exact kernel's limbs cannot overflow with this many terms. */
#define HU_MOST_KERNEL_TERMS (INT64_C(1) << 30)

/* A place in both factors, or a move from one place to another. Offsets wrap, as they may lie
 * anywhere while the positions are in the padding. */
typedef struct hu_place {
    uint64_t a;
    uint64_t b;
    int64_t positions[HU_KERNEL_WINDOWS];
} hu_place;

typedef struct hu_kernel_axis {
    int64_t extent;
    hu_place step;
    int64_t bias_stride;
} hu_kernel_axis;

/* One that is not in use has one tap, at position 0 of 1. */
typedef struct hu_kernel_window {
    int64_t length;
    int64_t taps;
    int64_t dilation;
    int64_t counted_begin;
    int64_t counted_end;
} hu_kernel_window;

/* A hu_sum on float32. Terms come in lines along their innermost axis, so that term
 * line * line_length + i is at lines[line] + i * term_step. */
typedef struct hu_sum_arguments {
    const float *a;
    const float *b;    /* or NULL */
    const float *bias; /* or NULL */
    const hu_place *lines;
    float *output;
    unsigned long long *accumulated; /* counts the outputs that needed the long accumulator */

    int64_t outputs;
    int64_t divisor;
    int32_t divide_by_taps;
    int32_t output_rank;
    uint32_t terms;
    uint32_t line_length; /* at least 1 */
    hu_place origin;
    hu_place term_step; /* moves along no window but HU_INNER_WINDOW */
    hu_kernel_window windows[HU_KERNEL_WINDOWS];
    hu_kernel_axis output_axes[HU_KERNEL_RANK];
} hu_sum_arguments;

enum { HU_KERNEL_START, HU_KERNEL_ADD, HU_KERNEL_JOIN };
enum { HU_KERNEL_DEPTH = 32 };

/* As in oracle/orders/program.h. */
typedef struct hu_kernel_step {
    int32_t kind;
    int32_t leaf;
} hu_kernel_step;

/* As in oracle/order.h; without `classes`, a place is its own class. */
typedef struct hu_kernel_rule_axis {
    int64_t stride;
    int64_t extent;
    int64_t class_count;
    const int32_t *classes;
} hu_kernel_rule_axis;

/* A sum, and the order to add it up in. */
typedef struct hu_replay_arguments {
    hu_sum_arguments sum;
    const hu_kernel_step *steps;
    const int64_t *starts;
    const int32_t *table; /* or NULL */
    int32_t fused;
    int32_t multiplies; /* by the divisor's reciprocal */
    int32_t axis_count;
    hu_kernel_rule_axis axes[HU_KERNEL_RANK];
} hu_replay_arguments;

/* Copies a strided view to a row-major output. */
typedef struct hu_gather_arguments {
    const void *input; /* the view's first element */
    void *output;
    int64_t outputs;
    int32_t element_size;
    int32_t rank;
    int64_t extents[HU_KERNEL_RANK];
    int64_t strides[HU_KERNEL_RANK];
} hu_gather_arguments;

#endif
