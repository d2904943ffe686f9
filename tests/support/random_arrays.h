/* Seeded random numbers, and strided arrays of data that are hard to sum. */
#ifndef HU_TESTS_SUPPORT_RANDOM_ARRAYS_H
#define HU_TESTS_SUPPORT_RANDOM_ARRAYS_H

#include <stdbool.h>

#include "halfulp.h"

uint64_t next_random(uint64_t *state);

/* From `low` to `high`, both included. */
int64_t random_between(uint64_t *state, int64_t low, int64_t high);
bool one_in(uint64_t *state, int64_t chances);

/* What the tests know of the float types. */
typedef struct float_type {
    int size;
    int fraction_bits;
    int exponent_bits;
} float_type;

float_type float_type_of(hu_dtype dtype);
uint64_t bits_at(const void *data, int size, int64_t offset);

enum { ARRAY_RANK = 5 };

typedef struct array {
    hu_dtype dtype;
    int rank;
    int64_t shape[ARRAY_RANK];
    int64_t strides[ARRAY_RANK];
    void *data;
    void *memory;
} array;

typedef enum data_kind {
    DATA_ORDINARY,
    DATA_CANCELLING,
    DATA_TIED,
    DATA_OFF_A_TIE,
    DATA_SUBNORMAL,
    DATA_OVERFLOWING,
    DATA_SPECIAL,
    DATA_ANY_BITS,
    DATA_KINDS
} data_kind;

typedef struct painter {
    uint64_t *state;
    float_type type;
    data_kind kind;
    bool is_weight;
    int out_precision;
    int64_t terms;
} painter;

/* Lays the axes out in a random order, with gaps, reversed or broadcast now and then. The memory
 * ends where the array does, so that the sanitizer sees any read beyond it. */
void allocate_array(array *a, painter p);

#endif
