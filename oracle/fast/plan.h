/* How the fast engine goes through a sum: which axes run where, and in what blocks.
 *
 * Outputs are seen as [batch][row][column]. A block is a rectangle of one batch item, and its terms
 * are taken a chunk at a time. The plan depends on the sum alone, not on the CPU or the threads. */
#ifndef HU_ORACLE_FAST_PLAN_H
#define HU_ORACLE_FAST_PLAN_H

#include "oracle/fast/kernels.h"
#include "oracle/fast/stencil.h"
#include "oracle/working.h"

typedef enum hu_method {
    /* One factor varies with the row and the other with the column: a matrix product. */
    HU_PRODUCT,
    /* Nothing is shared, so there is one row. Vectors run across the outputs,
     * or along the terms of one. */
    HU_ACROSS,
    HU_ALONG
} hu_method;

/* How the last two may get at their terms (direct.h). */
typedef enum hu_access {
    HU_BY_LOADING,
    HU_IN_PLACE, /* adjacent float32 values, with no factor and no padding */
    HU_STENCIL
} hu_access;

enum { HU_TERMS_IN_PLACE = 4 }; /* in a chunk across outputs, each a stream through memory */

typedef enum hu_group { HU_BATCH, HU_ROWS, HU_COLUMNS, HU_TERMS, HU_GROUPS } hu_group;

/* The operands' roles, and the output. */
enum { HU_OUTPUT = HU_ROLES, HU_WALKED };

/* No span of terms has more points. */
enum { HU_LONGEST_SPAN = 1024 };

typedef struct hu_plan {
    const hu_sum *sum;
    const hu_kernels *kernels;
    hu_method method;
    hu_access access;
    hu_stencil stencil;
    hu_role row_factor; /* for HU_PRODUCT */
    hu_role column_factor;

    hu_source sources[HU_ROLES];
    hu_point origins[HU_WALKED];
    hu_walk walks[HU_WALKED][HU_GROUPS];
    int64_t sizes[HU_GROUPS];

    /* The windows that reach into the padding, as numbered in points. The others are strides, and
     * their taps are part of `divisor`. */
    const hu_sum_window *windows[HU_MAX_WINDOWS];
    int64_t divisor;

    int64_t block_rows;
    int64_t block_columns;
    int64_t blocks;
    int64_t chunk_terms;
    /* Many blocks in turn share a product's row factor, and a worker loads it once for them. */
    bool keeps_rows;
    /* Where blocks are few and long, each one's terms are split between tasks. */
    int64_t splits;
    int64_t split_terms;

    /* A float64 sum is off by at most this times the computed bound on its terms' magnitudes. */
    double error_per_weight;

    /* Of a plan in order: */
    const hu_format *accumulator;
    const hu_term_order *order;
} hu_plan;

/* Needs a plain or scaled sum with at least one output. The plan keeps both pointers. Where the sum
 * is a piece, the walks of HU_OUTPUT give indices into the whole. */
void hu_plan_sum(const hu_sum *sum, const hu_kernels *kernels, hu_plan *plan);

/* The same for working precision: terms keep their logical numbers, and a chunk is a stretch. */
void hu_plan_in_order(const hu_sum *sum, const hu_kernels *kernels, const hu_format *accumulator,
                      const hu_term_order *order, hu_plan *plan);

#endif
