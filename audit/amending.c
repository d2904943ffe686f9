#include "audit/amending.h"

#include <float.h>

#include "audit/case.h"
#include "oracle/convert.h"

static bool has_left_the_range(const hu_marking *judged, int64_t index)
{
    return judged->standard.output && !isfinite(hu_real_at(judged->audited.got, index));
}

static int amended_mark(const hu_marking *judged, const hu_standard *standard,
                        const hu_format *arithmetic, int64_t index)
{
    const int before = judged->marks[index];
    /* The lower precision may explain an element without a one-pass variance. */
    if (before == HU_WITHIN_ONE_PASS && hu_mark_by(standard, index, NULL) == HU_WITHIN)
        return HU_WITHIN;
    if (before != HU_OUTSIDE)
        return before;
    int mark = hu_mark_by(standard, index, NULL);
    if (mark == HU_OUTSIDE && standard->output)
        mark = (int)hu_standing_of(standard, index, arithmetic);
    /* What only a lower precision takes to Inf or NaN has overflowed, as in a sum. */
    return !hu_mark_fails(mark) && has_left_the_range(judged, index) ? HU_OVERFLOWED : mark;
}

static int64_t count_outside(const uint8_t *marks, int64_t length)
{
    uint16_t count = 0;
    for (int64_t i = 0; i < length; i++)
        count = (uint16_t)(count + (marks[i] == HU_OUTSIDE));
    return count;
}

/* Gives the number of elements that are no longer outside. */
static int64_t amend_piece(const hu_marking *judged, const hu_standard *standard,
                           const hu_format *arithmetic, int64_t first)
{
    const int64_t length = hu_piece_length(judged, first);
    uint8_t *marks = judged->marks + first;
    const int64_t before = count_outside(marks, length);
    if (before == 0 && !standard->one_pass)
        return 0;
    uint8_t screenings[HU_PIECE];
    hu_screen_piece(standard, first, (hu_screen_limits){INFINITY}, screenings);
    for (int64_t i = 0; i < length; i++) {
        const bool is_amendable = (marks[i] == HU_OUTSIDE) | (marks[i] == HU_WITHIN_ONE_PASS);
        marks[i] = (is_amendable & (screenings[i] == HU_SCREENED_IN)) ? HU_WITHIN : marks[i];
    }
    for (int64_t i = 0; (i = hu_next_open(screenings, i, length)) < length; i++)
        marks[i] = (uint8_t)amended_mark(judged, standard, arithmetic, first + i);
    return before - count_outside(marks, length);
}

hu_status hu_marking_amend(hu_marking *judged, const hu_manner *manner, int64_t *outside)
{
    hu_standard standard;
    const hu_status status = hu_standard_new(&judged->audited, manner, &standard);
    for (int64_t i = 0; status == HU_OK && standard.exists && i < judged->count; i += HU_PIECE)
        *outside -= amend_piece(judged, &standard, manner->arithmetic, i);
    hu_standard_free(&standard);
    return status;
}

static hu_status find_overflows(hu_marking *judged, bool takes_shortcuts, bool *has_found)
{
    const hu_function_case *audited = &judged->audited;
    const hu_working working = {hu_dtype_format(audited->working),
                                .takes_shortcuts = takes_shortcuts};
    hu_tensor *imitation;
    HU_TRY(hu_imitate(audited->ctx, audited->evaluated->meaning, &working, &imitation));
    const int64_t count = hu_tensor_is_finite(imitation) ? 0 : judged->count;
    for (int64_t i = 0; i < count; i++) {
        if (judged->marks[i] == HU_OUTSIDE && !isfinite(hu_real_at(imitation, i)) &&
            has_left_the_range(judged, i) &&
            isfinite(hu_real_at(audited->evaluated->reference, i))) {
            judged->marks[i] = HU_OVERFLOWED;
            *has_found = true;
        }
    }
    hu_tensor_free(imitation);
    return HU_OK;
}

hu_status hu_marking_find_overflows(hu_marking *judged)
{
    bool has_found = false;
    HU_TRY(find_overflows(judged, false, &has_found));
    HU_TRY(find_overflows(judged, true, &has_found));
    return has_found ? hu_marking_count(judged) : HU_OK;
}

/* Gives whether it marked any. */
static bool mark_saturated(hu_marking *judged, const hu_tensor *saturated)
{
    bool has_found = false;
    for (int64_t i = 0; i < judged->count; i++) {
        const double left = hu_real_at(saturated, i);
        const double got = hu_real_at(judged->audited.got, i);
        if (judged->marks[i] == HU_OUTSIDE && !isnan(left) && (got == left || isnan(got)) &&
            isfinite(hu_real_at(judged->audited.evaluated->reference, i))) {
            judged->marks[i] = HU_OVERFLOWED;
            judged->saturated += !isnan(got);
            has_found = true;
        }
    }
    return has_found;
}

hu_status hu_marking_find_saturated(hu_marking *judged)
{
    const hu_function_case *audited = &judged->audited;
    const hu_meaning *meaning = audited->evaluated->meaning;
    if (!meaning->routine->saturate)
        return HU_OK;
    const hu_tensor *x = meaning->call.inputs[0];
    const double largest = hu_largest_finite(x);
    /* Rounding at most doubles what a loop adds. */
    if (4 * largest * largest * (double)hu_shape_elements(&x->shape) < FLT_MAX)
        return HU_OK;
    hu_tensor *saturated;
    HU_TRY(hu_tensor_new(audited->ctx, meaning->dtype, &meaning->shape, &saturated));
    const hu_status status = meaning->routine->saturate(
        audited->ctx, meaning, &(hu_working){hu_dtype_format(audited->working)}, saturated);
    const bool has_found = status == HU_OK && mark_saturated(judged, saturated);
    hu_tensor_free(saturated);
    return has_found ? hu_marking_count(judged) : status;
}

hu_status hu_marking_find_lost_variances(hu_marking *judged)
{
    for (int64_t i = 0; i < judged->count; i++)
        if (judged->marks[i] == HU_OUTSIDE && !hu_may_be_magnified(&judged->standard, i))
            return HU_OK;
    for (int64_t i = 0; i < judged->count; i++)
        if (judged->marks[i] == HU_OUTSIDE)
            judged->marks[i] = HU_VARIANCE_LOST;
    return hu_marking_count(judged);
}
