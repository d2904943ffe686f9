/* The inner loops for sums that one float64 cannot hold. Each works on a row of outputs, whose
 * running totals are the columns of a matrix of words. Proofs: docs/proofs.md, "Tiles". */
#ifndef HU_ORACLE_FAST_WORD_KERNELS_H
#define HU_ORACLE_FAST_WORD_KERNELS_H

#include "oracle/fast/kernels.h"

/* The terms so far add up to high + low + e, where |e| <= 2 * slack. Where a term is not finite, or
 * anything overflows, slack is not finite. Only a survey keeps the last two. */
enum { HU_HIGH, HU_LOW, HU_SLACK, HU_TERM_SIZES, HU_TERM_COUNT, HU_PAIR_WORDS };

/* Bins hold a sum of float32 products exactly. The largest comes first, and the last counts in
 * units of 2^-298. */
enum { HU_BINS = 15, HU_BIN_BITS = 40, HU_LAST_BIN_EXPONENT = -298 };

enum { HU_MOST_COLUMN_TERMS = 64 };

/* Term k of output j is a[k][j] times b[k][j], or b[k] if that is shared, or 1 if b is NULL. */
typedef struct hu_term_columns {
    hu_matrix a; /* of at most HU_MOST_COLUMN_TERMS rows */
    const double *b;
    bool b_is_shared;
} hu_term_columns;

typedef void hu_words_kernel(const hu_term_columns *terms, const hu_matrix *words);

/* What makes results of a row's sums. */
typedef struct hu_finishing {
    const hu_sum *sum;
    const double *biases;   /* without beta; or NULL */
    const double *divisors; /* or NULL */
} hu_finishing;

typedef struct hu_word_kernels {
    hu_words_kernel *add_to_pairs;
    hu_words_kernel *survey_pairs;
    hu_words_kernel *add_to_bins; /* needs factors that float32 holds */
    /* Replaces the pair and the slack of each sum by those of its result, before rounding. */
    void (*finish_pairs)(const hu_finishing *with, const hu_matrix *pairs);
    /* Gives each result in the format, or NaN if its slack leaves that open. */
    void (*round_pairs)(const hu_matrix *pairs, const hu_format *format, double *results);
} hu_word_kernels;

#endif
