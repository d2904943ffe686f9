/* Winograd and FFT kernels spread a small error over many elements, whatever their own terms. */
#include "audit/causes/precision_clues.h"
#include "oracle/base/memory.h"
#include "oracle/sort.h"

/* About how many of some values carry their weight: all if they are equal, 1 if one dominates. */
static double spread(double squares, double fourth_powers)
{
    return squares * squares / fourth_powers;
}

/* The median of error / norm over the elements whose terms cancel, or over the others. NaN if those
 * are few. `room` holds twice the sample. */
static double typical_error(const hu_sample *sample, bool cancelled, double *room)
{
    size_t count = 0;
    for (const hu_sampled *one = sample->elements; one < sample->elements + sample->count; one++)
        if (one->norm > 0 && (fabs(one->facts.exact) < one->norm / 4) == cancelled)
            room[count++] = fabs(one->error) / one->norm;
    hu_sort_doubles(room, count, room + count);
    return count >= 10 ? room[count / 2] : NAN;
}

/* As after a wrong factor, or noise of a fixed relative size. */
static bool follows_the_outputs(const hu_sample *sample, double *room)
{
    double products = 0;
    double errors = 0;
    double outputs = 0;
    for (const hu_sampled *one = sample->elements; one < sample->elements + sample->count; one++) {
        products += one->error * one->facts.exact;
        errors += one->error * one->error;
        outputs += one->facts.exact * one->facts.exact;
    }
    const double cancelled = typical_error(sample, true, room);
    return fabs(products) > 0.9 * sqrt(errors * outputs) ||
           (cancelled < typical_error(sample, false, room) / 4 &&
            cancelled < sqrt(errors / outputs) / 6);
}

/* As after a wrong bias. A transform's errors differ from one place in a tile to the next. */
static bool neighbours_agree(const hu_sum_case *audited, const hu_sample *sample)
{
    const hu_sum *sum = audited->sum;
    const int axis = sum->windows[sum->window_count - 1].output_axis;
    int64_t step = 1;
    for (int inner = axis + 1; inner < sum->output_rank; inner++)
        step *= sum->output_axes[inner].extent;
    double products = 0;
    double squares = 0;
    for (const hu_sampled *one = sample->elements; one < sample->elements + sample->count; one++) {
        if (one->index / step % sum->output_axes[axis].extent == 0)
            continue;
        const double other =
            hu_case_got(audited, one->index - step) - hu_case_reference(audited, one->index - step);
        if (isfinite(other)) {
            products += one->error * other;
            squares += (one->error * one->error + other * other) / 2;
        }
    }
    return products > 0.9 * squares;
}

hu_status hu_find_fast_convolution(const hu_clues *clues, hu_result *result)
{
    const hu_sum_case *audited = clues->audited;
    const hu_sum *sum = audited->sum;
    const hu_element_findings *elements = &clues->elements;
    int64_t taps = 1;
    for (int w = 0; w < sum->window_count; w++)
        taps *= sum->term_axes[sum->windows[w].term_axis].extent;
    const hu_format *accumulator = audited->declared.accumulator;
    if (taps == 1 || !sum->operands[HU_ROLE_B].data || !hu_format_holds(accumulator, &hu_float32))
        return HU_OK;
    const double relative =
        sqrt(elements->moments[HU_ERROR_SQUARES] / elements->moments[HU_EXACT_SQUARES]) /
        hu_unit_roundoff(accumulator);
    const double errors =
        spread(elements->moments[HU_ERROR_SQUARES], elements->moments[HU_ERROR_FOURTH_POWERS]);
    const double outputs =
        spread(elements->moments[HU_EXACT_SQUARES], elements->moments[HU_EXACT_FOURTH_POWERS]);
    /* Large Winograd tiles have most of their error in one corner. */
    const double fewest = elements->outside >= 8 ? 2 : 6;
    if (!(relative <= 128 && errors >= fewest && errors >= outputs / 100))
        return HU_OK;

    double *room;
    HU_TRY(hu_alloc(audited->ctx, 2 * (size_t)clues->sample.count, sizeof *room, &room));
    const bool is_another_fault =
        follows_the_outputs(&clues->sample, room) || neighbours_agree(audited, &clues->sample);
    hu_free(audited->ctx, room);
    if (is_another_fault)
        return HU_OK;
    hu_result_add_cause(result, HU_CAUSE_FAST_CONVOLUTION, 1,
                        "the error is spread out and only %.3g u of the output's RMS, as with a "
                        "Winograd or FFT convolution, which obeys no bound for each element. If "
                        "that is intended, pass --allow fast-convolution",
                        relative);
    hu_call_resemblance(hu_newest_cause(result),
                        "This is inferred from the error's size and pattern, not replayed");
    return HU_OK;
}
