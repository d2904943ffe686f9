#include "audit/case.h"

#include <math.h>

#include "oracle/accumulator.h"
#include "oracle/base/integers.h"
#include "oracle/terms.h"

typedef struct totals {
    hu_accumulator sum;
    hu_accumulator magnitude;
    double special;
    int64_t terms;
} totals;

static void add_term(totals *into, double a, double b)
{
    if (!isfinite(a) || !isfinite(b)) {
        into->special += a * b;
    } else if (a != 0 && b != 0) {
        hu_accumulate(&into->sum, a, b);
        hu_accumulate(&into->magnitude, fabs(a), fabs(b));
        into->terms++;
    }
}

/* Brings sums of float64 products, which reach from 2^-2148 to 2^2096, to where u times their
 * magnitude is a normal double, or is far below the smallest float64. */
static int scale_for(double magnitude)
{
    return magnitude > 0x1p900 ? -1200 : magnitude < 0x1p-900 && magnitude > 0 ? 512 : 0;
}

hu_examined hu_examine(const hu_sum_case *audited, int64_t index, bool skip_padding)
{
    const hu_element element = hu_element_at(audited->sum, index);
    const int64_t divisor = element.divisor;
    if (divisor == 0)
        return (hu_examined){.facts = {.divisor = 1}, .special = NAN, .error = NAN};

    totals all = {.special = 0};
    hu_accumulator_clear(&all.sum);
    hu_accumulator_clear(&all.magnitude);
    add_term(&all, element.bias, 1.0);
    hu_terms terms = hu_terms_of(audited->ctx, audited->sum, &element);
    for (hu_term term; hu_next_term(&terms, &term);)
        if (!skip_padding || !term.is_padding)
            add_term(&all, term.a, term.b);

    const double magnitude = fabs(hu_accumulator_value(&all.magnitude, divisor, 0));
    const int scale = scale_for(magnitude);
    hu_examined examined = {
        .facts = {.exact = hu_accumulator_value(&all.sum, divisor, scale),
                  .magnitude = scale ? fabs(hu_accumulator_value(&all.magnitude, divisor, scale))
                                     : magnitude,
                  .bias = isfinite(element.bias) ? ldexp(element.bias, scale) / (double)divisor : 0,
                  .terms = (double)all.terms,
                  .divisor = (double)divisor,
                  .scale = scale},
        .special = all.special / (double)divisor};
    hu_accumulate(&all.sum, -hu_case_got(audited, index), (double)divisor);
    examined.error = -hu_accumulator_value(&all.sum, divisor, scale);
    return examined;
}

static double largest_finite(const hu_tensor *tensor)
{
    enum { CHUNK = 1024 };
    const int64_t elements = hu_shape_elements(&tensor->shape);
    double chunk[CHUNK];
    double largest = 0;
    for (int64_t first = 0; first < elements; first += CHUNK) {
        const int64_t count = hu_min(CHUNK, elements - first);
        hu_tensor_read(tensor, first, count, chunk);
        for (int64_t i = 0; i < count; i++) {
            const double size = fabs(hu_load_real(chunk, tensor->dtype, i));
            if (size > largest && size < INFINITY)
                largest = size;
        }
    }
    return largest;
}

double hu_largest_input(const hu_sum_case *audited)
{
    double largest = 0;
    for (int i = 0; i < audited->input_count; i++)
        if (audited->inputs[i] && hu_dtype_format(audited->inputs[i]->dtype))
            largest = fmax(largest, largest_finite(audited->inputs[i]));
    return largest;
}
