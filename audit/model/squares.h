/* A sum of squares as largest^2 * scaled, which stays in range for any doubles. */
#ifndef HU_AUDIT_MODEL_SQUARES_H
#define HU_AUDIT_MODEL_SQUARES_H

#include <math.h>
#include <stdint.h>

typedef struct hu_squares {
    double largest;
    double scaled;
    int64_t count;
} hu_squares;

static inline void hu_add_square(hu_squares *total, double size)
{
    total->count++;
    if (size > total->largest) {
        const double ratio = total->largest / size;
        total->scaled = total->scaled * ratio * ratio + 1;
        total->largest = size;
    } else if (size > 0 && isfinite(size)) {
        const double ratio = size / total->largest;
        total->scaled += ratio * ratio;
    }
}

/* 0 for none. */
static inline double hu_root_mean_square(const hu_squares *total)
{
    return total->count > 0 ? total->largest * sqrt(total->scaled / (double)total->count) : 0;
}

#endif
