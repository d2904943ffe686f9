/* Puts a set of an output's elements into words: "the last row or the last column". */
#ifndef HU_AUDIT_CAUSES_PLACES_H
#define HU_AUDIT_CAUSES_PLACES_H

#include "ops/op.h"

/* The simple region that holds the marked elements best. */
typedef struct hu_places {
    int64_t marked;
    int64_t size;
    /* -ln of the chance that as many elements, drawn at random, lie in so simple a region. */
    double surprise;
    char text[256]; /* follows "in"; empty where the region is the whole output */
} hu_places;

/* `marks` has a 0 or a 1 for each element. */
hu_status hu_find_places(hu_context *ctx, const hu_meaning *meaning, const uint8_t *marks,
                         hu_places *places);

/* The natural logarithm of n over k, to three decimals. */
double hu_log_choose(int64_t n, int64_t k);

#endif
