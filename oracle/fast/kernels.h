/* The inner loops of the fast engine. kernels/ is compiled once for each CPU level, and the table
 * of the best level is chosen at run time.
 *
 * Matrices are row-major doubles. Each row is aligned, and has room for its length rounded up to
 * HU_ROW_MULTIPLE; kernels read and write that room, and what they leave there means nothing. */
#ifndef HU_ORACLE_FAST_KERNELS_H
#define HU_ORACLE_FAST_KERNELS_H

#include "oracle/fast/walk.h"

enum {
    HU_MAX_LANES = 8,
    HU_ROW_MULTIPLE = 2 * HU_MAX_LANES,
    HU_TILE_ROWS = 6 /* of the matrix product's register tile */
};

typedef struct hu_matrix {
    double *values;
    int64_t rows;
    int64_t columns;
    int64_t pitch;
} hu_matrix;

/* An operand, and the bounds of the windows that can leave it. */
typedef struct hu_source {
    hu_operand operand;
    int window_count;
    int64_t lengths[HU_MAX_WINDOWS];
} hu_source;

/* What a fold or a map does with each value. A value's grain is its lowest set bit, or infinity for
 * zero. Grains fold by taking the least, the others by adding. */
typedef enum hu_fold {
    HU_FOLD_VALUES,
    HU_FOLD_MAGNITUDES,
    HU_FOLD_SQUARES,
    HU_FOLD_NONZEROS,
    HU_FOLD_GRAINS
} hu_fold;

/* One row of outputs to settle. Element j is (sums[j] + biases[j]) / divisors[j], where sums[j] is
 * a float64 sum of terms whose magnitudes add up to about weight * weights[j] at most. */
typedef struct hu_unsettled_row {
    int64_t count;
    const double *sums;
    const double *biases;   /* or NULL */
    const double *divisors; /* or NULL */
    const double *weights;
    double weight;
    double error_per_weight;
    const double *grains; /* or NULL; every term is a multiple of grain * grains[j] */
    double grain;
    const hu_format *format; /* float32 or narrower */
} hu_unsettled_row;

/* A NaN that no result has, in place of an element that could not be settled. */
#define HU_OPEN UINT32_C(0xffffffff)

/* In each lane, the terms so far add up to high + low + e, where |e| <= 2 * slack. */
typedef struct hu_compensated {
    _Alignas(8 * HU_MAX_LANES) double high[HU_MAX_LANES];
    double low[HU_MAX_LANES];
    double slack[HU_MAX_LANES];
} hu_compensated;

/* to[i][j] = the operand at origin + rows[i] + columns[j], or 0 in the padding. */
typedef void hu_load_kernel(const hu_source *from, const hu_point *origin, const hu_span *rows,
                            const hu_span *columns, const hu_matrix *to);

/* total += left * right. Each entry's terms are summed from zero, then added to it once. So are the
 * squares in each column of `right`, unless `squares` is NULL. */
typedef void hu_multiply_kernel(const hu_matrix *left, const hu_matrix *right,
                                const hu_matrix *total, double *squares);

/* values[i][j] *= factors[i][j] */
typedef void hu_scale_kernel(const hu_matrix *values, const hu_matrix *factors);
typedef void hu_map_kernel(hu_fold map, const hu_matrix *values);

typedef void hu_roots_kernel(double *values, int64_t count);

/* Folds each row, or each column, from zero, then into its entry of `totals` once. */
typedef void hu_fold_kernel(hu_fold fold, const hu_matrix *values, double *totals);

/* The totals that terms are added to, in a survey with `nonzeros` and otherwise with `floor`. */
typedef struct hu_tallies {
    double *sums;
    double *magnitudes;
    double *nonzeros;
    double *floor; /* is lowered below the size of each float that is neither zero nor NaN */
} hu_tallies;

/* Term k of output j is floats[j + offsets[k]]. */
typedef struct hu_across {
    const hu_loose_float *floats;
    const int64_t *offsets;
    int64_t terms;
    int64_t length;
    hu_tallies into;
} hu_across;

enum { HU_STREAMS = 4 };

/* Term k of output j is floats[j * output_pitch + k]. The outputs are the first HU_STREAMS
 * multiples of `outputs_apart`, or only output 0 if that is 0. */
typedef struct hu_along {
    const hu_loose_float *floats;
    int64_t terms;
    int64_t output_pitch;
    int64_t outputs_apart;
    hu_tallies into;
} hu_along;

/* Both sum up to 1024 terms of an output from zero, and add that to its totals once. */
typedef void hu_across_kernel(const hu_across *job);
typedef void hu_along_kernel(const hu_along *job);

/* Runs of outputs, whose totals follow one another. Term k of output j of run r is
 * patch[r * run_pitch + j + offsets[k]] * factors[k]. */
typedef struct hu_slide {
    const double *patch; /* with room for a vector more */
    const double *factors;
    const int64_t *offsets;
    int64_t terms;
    int64_t runs;
    int64_t length;
    int64_t run_pitch;
    hu_tallies into;
} hu_slide;

/* Sets the totals, but for the floor. A value that is NaN is not counted. */
typedef void hu_slide_kernel(const hu_slide *job);

/* With grains, it only looks again at the results that are open.
 * Writes each result as the bits of a float32, or HU_OPEN, and returns how many are open. */
typedef int64_t hu_settle_kernel(const hu_unsettled_row *row, uint32_t *results);

/* Settles a row of float32 results with no biases and no `grains`, if `grain` shows every sum to be
 * exact and finite. Otherwise it returns false, and the results mean nothing. */
typedef bool hu_settle_exact_kernel(const hu_unsettled_row *row, uint32_t *results);

typedef void hu_compensate_kernel(const double *terms, int64_t count, hu_compensated *state);

/* Rounds the values to a format. Unless that is float64, each row then holds them as floats. */
typedef void hu_pack_kernel(const hu_format *format, const hu_matrix *values);

/* Terms to add to `total` one at a time, rounding every product and sum. All matrices are packed.
 */
typedef struct hu_chain {
    const hu_format *format;
    const uint8_t *order; /* each term's number, once */
    const hu_matrix *left;
    const hu_matrix *right;
    const hu_matrix *total;
} hu_chain;

typedef void hu_chain_kernel(const hu_chain *chain);

/* The kernels for an audit's sample work on single rows. A NULL `b` stands for ones. */
typedef void hu_round_kernel(const hu_format *format, hu_rounding mode, const double *from,
                             int64_t count, double *to);

/* Rounds each float64 product to the format, and returns the sum of the changes. */
typedef double hu_products_kernel(const hu_format *format, const double *a, const double *b,
                                  int64_t count, double *to);

enum { HU_BOTH_FACTORS, HU_FIRST_FACTOR, HU_SECOND_FACTOR, HU_FACTOR_CHOICES };

/* Adds to shifts[choice] how far rounding those factors to a format below float64 moves the sum. */
typedef void hu_shifts_kernel(const hu_format *format, hu_rounding mode, const double *a,
                              const double *b, int64_t count, double *shifts);

enum { HU_DRIFT_GRIDS = 4 };

/* What terms gain by rounding to a multiple of a power of two: by grid, the negative terms second.
 */
typedef struct hu_drift {
    double grids[HU_DRIFT_GRIDS];
    double changes[HU_DRIFT_GRIDS][2];
} hu_drift;

typedef void hu_drift_kernel(const double *terms, int64_t count, hu_drift *drift);

/* Ascending. Needs values of float32 that are neither NaN nor zero. */
typedef void hu_sort_kernel(double *values, int64_t count);

struct hu_tree;

/* Makes the tree's additions in float32. Each array has an aligned row of HU_REPLAY_WIDTH values
 * for each node. `nodes` starts with the rounded products and the bias, after a row of zeros. */
typedef void hu_tree_kernel(const struct hu_tree *tree, bool fused, const float *a, const float *b,
                            float *nodes);

/* Adds a[i] * b[i], or a[i] if `b` is NULL, to sums[i]. All are float64 if `is_wide`, and otherwise
 * float32; the factors need not be aligned. */
typedef void hu_lanes_kernel(bool is_wide, bool fused, const void *a, const void *b, int count,
                             void *sums);

typedef struct hu_kernels {
    const char *name;
    hu_load_kernel *load;
    hu_multiply_kernel *multiply;
    hu_scale_kernel *scale;
    hu_map_kernel *map;
    hu_roots_kernel *take_roots;
    hu_fold_kernel *fold_rows;
    hu_fold_kernel *fold_columns;
    hu_across_kernel *tally_across;
    hu_along_kernel *tally_along;
    hu_slide_kernel *slide;
    hu_settle_kernel *settle;
    hu_settle_exact_kernel *settle_exact;
    hu_compensate_kernel *compensate;
    hu_pack_kernel *pack;
    hu_chain_kernel *chain_product; /* of the matrices left and right */
    hu_chain_kernel *chain_columns; /* left[term][j] * right[term][j], or left alone, to one row */
    hu_round_kernel *round_row;
    hu_products_kernel *round_products;
    hu_shifts_kernel *add_shifts;
    hu_drift_kernel *add_drift;
    hu_sort_kernel *sort_row;
    hu_tree_kernel *follow_tree;
    hu_lanes_kernel *add_lanes;
    const struct hu_elementary_kernels *elementary;
    const struct hu_row_kernels *rows;
    const struct hu_compare_kernels *compare;
    const struct hu_word_kernels *words;
} hu_kernels;

/* The kernels of a level ("portable", "avx2", "avx512"), or NULL if this CPU cannot run them. */
const hu_kernels *hu_kernels_named(const char *name);

/* Sets ctx->kernels, unless it is set: to the level in HALFULP_CPU, else the best there is. */
hu_status hu_choose_kernels(hu_context *ctx);

#endif
