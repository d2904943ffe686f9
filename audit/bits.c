#include "audit/bits.h"

#include "audit/precision.h"
#include "oracle/base/integers.h"
#include "oracle/base/random.h"
#include "oracle/sort.h"

/* Of errors and right values, each over its element's scale. */
typedef struct moments {
    double count;
    double squares;
    double products;
    double value_squares;
    double sizes;
    double outward;
} moments;

static void include(moments *total, double error, double value)
{
    error = fmax(fmin(error, 0x1p100), -0x1p100);
    total->count++;
    total->squares += error * error;
    total->products += error * value;
    total->value_squares += value * value;
    total->sizes += fabs(error);
    total->outward += value > 0 ? error : value < 0 ? -error : fabs(error);
}

/* Rounding to p bits typically moves a value by 2^-p / 2 of itself. */
static void record(const moments *total, double relative, const hu_format *format,
                   hu_result *result)
{
    result->effective_bits = fmax(-log2(hypot(hu_unit_roundoff(format), 2 * relative)), 0);
    result->bias = total->sizes > 0 ? total->outward / total->sizes : 0;
}

/* The output's format, or a narrower one that the results have been rounded to. */
static const hu_format *stored_format(const hu_sum_case *audited, const hu_sample *sample)
{
    static const hu_format *const formats[] = {&hu_bfloat16, &hu_float16, &hu_tf32, &hu_float32};
    for (size_t i = 0; i < HU_COUNT(formats); i++) {
        if (formats[i]->precision >= audited->declared.output->precision ||
            !hu_results_fit(sample, formats[i]))
            continue;
        int64_t rounded = 0;
        for (const hu_sampled *one = sample->elements; one < sample->elements + sample->count;
             one++)
            rounded +=
                fabs(one->error) > one->summing &&
                hu_round_to(formats[i], HU_NEAREST_EVEN, one->facts.exact) != one->facts.exact;
        if (rounded > 0)
            return formats[i];
    }
    return audited->declared.output;
}

/* Squares of float64 terms may have left the range. */
static double norm_of(const hu_sampled *element)
{
    return isnormal(element->norm * element->norm)
               ? element->norm
               : element->facts.magnitude / sqrt(fmax(element->facts.terms, 1));
}

/* `sizes` has room for twice as many. */
static double typical_size(double *sizes, size_t count, const hu_format *format)
{
    hu_sort_doubles(sizes, count, sizes + count);
    return fmax(count > 0 ? sizes[count / 2] : 0, hu_smallest_normal(format));
}

static double typical_norm(const hu_sample *sample, const hu_format *format)
{
    enum { MOST = 64 };
    double norms[2 * MOST];
    size_t count = 0;
    for (int64_t i = 0; i < sample->count; i += hu_ceil_div(sample->count, MOST) | 1) {
        norms[count] = norm_of(&sample->elements[i]);
        count += norms[count] > 0;
    }
    return typical_size(norms, count, format);
}

void hu_measure_sum_bits(const hu_sum_case *audited, const hu_sample *sample, hu_result *result)
{
    const hu_format *accumulator = audited->declared.accumulator;
    const hu_format *stored = stored_format(audited, sample);
    const bool sums_are_wide = hu_format_holds(accumulator, &hu_float32);
    const hu_format *sums = sums_are_wide ? accumulator : &hu_float32;
    const double roundoff = hu_unit_roundoff(sums);
    const double underflow = hu_smallest_value(sums);
    const double typical = typical_norm(sample, audited->declared.output);
    moments total = {0};
    double plain_squares = 0;
    for (const hu_sampled *one = sample->elements; one < sample->elements + sample->count; one++) {
        const hu_facts *facts = &one->facts;
        if (facts->terms == 0 && one->error == 0)
            continue;
        const double scale = fmax(norm_of(one), typical);
        const double size = fmax(norm_of(one), fabs(facts->exact));
        const double loop = sums_are_wide * fmax(fabs(one->loop_errors[HU_BIAS_FIRST]),
                                                 fabs(one->loop_errors[HU_BIAS_LAST]));
        const double walk = sqrt(facts->terms + 1) * (roundoff * size + underflow) / 2;
        const double plain =
            (2 * fmax(loop, walk) + hu_spacing_at(stored, facts->exact) / 2) / scale;
        include(&total, one->error / scale, facts->exact / scale);
        plain_squares += plain * plain;
    }
    double relative = 0;
    if (total.squares > plain_squares) {
        /* A common factor counts against the result, not against the terms. */
        const double factor = total.value_squares > 0 ? total.products / total.value_squares : 0;
        const double rest = fmax(total.squares - factor * total.products, 0) / total.count;
        relative = sqrt(fmin(factor * factor + rest, total.squares / total.count) *
                        (1 - plain_squares / total.squares));
    }
    record(&total, relative, stored, result);
    result->has_bits = sample->count > 0;
}

void hu_measure_function_bits(const hu_tensor *reference, const hu_tensor *got, hu_result *result)
{
    enum { MOST_SAMPLED = 512 };
    const hu_format *format = hu_dtype_format(got->dtype);
    const int64_t elements = hu_shape_elements(&got->shape);
    const int64_t count = hu_min(elements, MOST_SAMPLED);
    double values[MOST_SAMPLED];
    double errors[MOST_SAMPLED];
    double sizes[2 * MOST_SAMPLED];
    size_t kept = 0;
    bool any_is_finite = false;
    bool any_differs = false;
    hu_random random = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t index = hu_sampled_index(&random, i, count, elements);
        values[kept] = hu_load_real(reference->data, reference->dtype, index);
        errors[kept] = hu_load_real(got->data, got->dtype, index) - values[kept];
        sizes[kept] = fabs(values[kept]);
        if (!isfinite(errors[kept]))
            continue;
        any_is_finite = true;
        any_differs |= errors[kept] != 0;
        kept += values[kept] != 0 || errors[kept] != 0;
    }
    moments total = {0};
    if (any_differs) {
        const double typical = typical_size(sizes, kept, format);
        for (size_t i = 0; i < kept; i++) {
            const double scale = fmax(fabs(values[i]), typical);
            include(&total, errors[i] / scale, values[i] / scale);
        }
    }
    record(&total, any_differs ? sqrt(total.squares / total.count) : 0, format, result);
    result->has_bits = any_is_finite;
}
