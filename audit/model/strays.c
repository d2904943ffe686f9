#include "audit/model/strays.h"

#include <math.h>

#include "audit/model/squares.h"
#include "oracle/base/integers.h"
#include "oracle/convert.h"

/* A mask adds -1e4 or less to scores that are far smaller. */
#define MASKED_FROM (-8192.0)
#define LARGEST_SCORE 1024.0
enum { FEWEST_SCORES = 16 };
/* Beyond this ratio it hides their errors, however few or large they are. */
#define HIDING_RATIO 1024.0

bool hu_has_mask(const hu_tensor *truth)
{
    const int64_t elements = hu_shape_elements(&truth->shape);
    double deepest = 0;
    double largest = 0;
    int64_t scores = 0;
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double values[HU_CHUNK];
        hu_tensor_read_reals(truth, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            const double size = isfinite(values[i]) ? fabs(values[i]) : 0;
            if (values[i] <= MASKED_FROM) {
                deepest = fmax(deepest, size);
            } else {
                largest = fmax(largest, size);
                scores += size > 1 / LARGEST_SCORE;
            }
        }
    }
    return (deepest > 0 && largest < LARGEST_SCORE && scores >= FEWEST_SCORES) ||
           (scores > 0 && deepest > largest * HIDING_RATIO);
}

hu_stray hu_stray_from(const hu_tensor *truth, bool has_mask, const hu_tensor *tensor)
{
    const int64_t elements = hu_shape_elements(&truth->shape);
    hu_squares totals[HU_ELEMENT_CLASSES] = {{0}};
    double values[HU_CHUNK] = {0};
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double right[HU_CHUNK];
        hu_tensor_read_reals(truth, first, count, right);
        if (tensor)
            hu_tensor_read_reals(tensor, first, count, values);
        for (int64_t i = 0; i < count; i++)
            if (isfinite(values[i]) && isfinite(right[i]))
                hu_add_square(&totals[has_mask && right[i] <= MASKED_FROM],
                              fabs(values[i] - right[i]));
    }
    hu_stray stray = {{0}};
    for (int c = 0; c < HU_ELEMENT_CLASSES; c++) {
        stray.max[c] = totals[c].largest;
        stray.rms[c] = hu_root_mean_square(&totals[c]);
    }
    return stray;
}

void hu_stray_widen(hu_stray *stray, hu_stray other)
{
    for (int c = 0; c < HU_ELEMENT_CLASSES; c++) {
        if (!isfinite(other.max[c]))
            continue;
        stray->rms[c] = fmax(stray->rms[c], other.rms[c]);
        stray->max[c] = fmax(stray->max[c], other.max[c]);
    }
}

static double largest_ratio(const double *sizes, const double *yardsticks)
{
    double largest = 0;
    for (int c = 0; c < HU_ELEMENT_CLASSES; c++)
        largest = sizes[c] > 0 ? fmax(largest, sizes[c] / yardsticks[c]) : largest;
    return largest;
}

double hu_rms_ratio(const hu_stray *stray, const hu_stray *yardstick)
{
    return largest_ratio(stray->rms, yardstick->rms);
}

double hu_max_ratio(const hu_stray *stray, const hu_stray *yardstick)
{
    return largest_ratio(stray->max, yardstick->max);
}

static bool agrees(const hu_format *format, double got, double value)
{
    if (isfinite(got))
        return isfinite(value);
    return isnan(got) ? isnan(value) : hu_round_to(format, HU_NEAREST_EVEN, value) == got;
}

/* An Inf or NaN that the truth has too shows no overflow. */
static bool excuses(const hu_format *format, double seen, double got, double truth)
{
    return !isfinite(seen) && !isfinite(got) && (isfinite(truth) || !agrees(format, seen, truth));
}

int64_t hu_special_mismatches(const hu_tensor *got, const hu_tensor *truth,
                              const hu_tensor *reference, const hu_tensor *witness,
                              const hu_format *format)
{
    const int64_t elements = hu_shape_elements(&got->shape);
    int64_t mismatches = 0;
    double seen[HU_CHUNK] = {0};
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double values[HU_CHUNK], right[HU_CHUNK], rounded[HU_CHUNK];
        hu_tensor_read_reals(got, first, count, values);
        hu_tensor_read_reals(truth, first, count, right);
        hu_tensor_read_reals(reference, first, count, rounded);
        if (witness)
            hu_tensor_read_reals(witness, first, count, seen);
        for (int64_t i = 0; i < count; i++)
            mismatches += !agrees(format, values[i], right[i]) &&
                          !agrees(format, values[i], rounded[i]) &&
                          !excuses(format, seen[i], values[i], right[i]);
    }
    return mismatches;
}
