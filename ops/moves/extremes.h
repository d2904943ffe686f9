/* The greatest or least of some elements, for any type. Elements are compared by keys: integers
 * that grow towards the wanted end, with -0 below +0 and every NaN beyond all numbers. */
#ifndef HU_OPS_MOVES_EXTREMES_H
#define HU_OPS_MOVES_EXTREMES_H

#include "ops/op.h"

typedef struct hu_ranking {
    hu_dtype dtype;
    size_t size;
    uint64_t flipped;  /* the bits to invert so that an integer reads as signed */
    int64_t magnitude; /* the mask of a float's, and 0 for other types */
    int64_t infinity;  /* a float's; magnitudes beyond it are NaN */
    int64_t reversal;  /* all ones if the least is wanted */
    int64_t of_none;   /* the key of the far end of the type, which is the extreme of nothing */
} hu_ranking;

hu_ranking hu_ranking_of(hu_dtype dtype, bool wants_least);

/* An extreme, and its row-major position among the candidates; -1 if there are none. */
typedef struct hu_extreme {
    int64_t key;
    int64_t position;
} hu_extreme;

typedef struct hu_ties {
    bool takes_last;
    bool joins_zeros; /* -0 and +0 are equal */
} hu_ties;

/* The definition. The candidates have at least one axis. `ctx`, which may be NULL, is only asked
 * about cancellation. */
hu_extreme hu_find_extreme(const hu_context *ctx, const hu_ranking *ranking,
                           const hu_tensor *candidates, hu_ties ties);

/* The same keys, in loops that vectorise, for types of at most four bytes. The first raises each of
 * `keys` to its element's, and the second returns the highest of `key` and the elements'. */
void hu_raise_keys(const hu_ranking *ranking, const void *data, int64_t stride, int64_t count,
                   int32_t *keys);
int32_t hu_highest_key(const hu_ranking *ranking, const void *data, int64_t stride, int64_t count,
                       int32_t key);

/* Stores the elements that have these keys from `position` on; a NaN is the canonical one. The
 * output may have another float type. */
void hu_store_key(const hu_ranking *ranking, int64_t key, hu_tensor *output, int64_t position);
void hu_store_keys(const hu_ranking *ranking, const int32_t *keys, int64_t count, hu_tensor *output,
                   int64_t position);

/* Sets the type of a meaning whose elements are extremes of its first input. */
hu_status hu_infer_extreme_type(hu_context *ctx, hu_meaning *meaning);

/* The liberty, if any, by which `got` is the extreme of the candidates: as a value of the meaning's
 * type, and as a position among them. */
hu_liberty hu_admits_extreme(const hu_meaning *meaning, const hu_ranking *ranking,
                             const hu_tensor *candidates, uint64_t got);
hu_liberty hu_admits_position(const hu_ranking *ranking, const hu_tensor *candidates, int64_t got);

#endif
