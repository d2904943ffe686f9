/* Moves the exact value of a sum's outputs to a target, an output at a time. It changes up to three
 * elements of x that no output before has read, so what was reached stays. */
#include <math.h>

#include "golden/data/drawing.h"
#include "oracle/base/memory.h"
#include "oracle/exact.h"
#include "oracle/terms.h"

enum { MOST_SLOTS = 3, MOST_OUTPUTS = 4096, MOST_TERMS = 1 << 20 };

/* An element of x that may be changed. */
typedef struct slot {
    int64_t index;
    double weight;
    double before;
} slot;

typedef struct steering {
    hu_drawing *drawing;
    const hu_sum *sum;
    const hu_format *format;
    hu_tensor *x;
    hu_sum places; /* the sum with each element of x replaced by its index + 1 */
    bool *is_settled;
    /* Of the output at hand: */
    int64_t output;
    int64_t divisor;
    int terms; /* that are not padding, the bias included; counted up to 2 */
    slot slots[MOST_SLOTS];
    int slot_count;
    hu_exact_value value;
    mpq_t target;
    mpq_t rest;
    mpq_t scratch;
} steering;

/* The last free terms are taken, since the next window shares least of the first. */
static void find_slots(steering *work)
{
    const hu_element at = hu_element_at(&work->places, work->output);
    hu_terms terms = hu_terms_of(work->drawing->ctx, &work->places, &at);
    work->divisor = at.divisor;
    work->terms = at.bias != 0;
    work->slot_count = 0;
    for (hu_term term; hu_next_term(&terms, &term);) {
        const int64_t index = (int64_t)term.a - 1;
        const double weight = term.b * hu_sum_alpha(work->sum);
        if (term.is_padding || index < 0 || weight == 0 || !isfinite(weight))
            continue;
        work->terms += work->terms < 2;
        if (work->is_settled[index])
            continue;
        memmove(work->slots + 1, work->slots, (MOST_SLOTS - 1) * sizeof *work->slots);
        work->slots[0] = (slot){index, weight, hu_real_at(work->x, index)};
        work->slot_count += work->slot_count < MOST_SLOTS;
    }
}

static void settle(steering *work)
{
    const hu_element at = hu_element_at(&work->places, work->output);
    hu_terms terms = hu_terms_of(work->drawing->ctx, &work->places, &at);
    for (hu_term term; hu_next_term(&terms, &term);)
        if (!term.is_padding && term.a >= 1)
            work->is_settled[(int64_t)term.a - 1] = true;
}

static void restore(steering *work)
{
    for (int i = 0; i < work->slot_count; i++)
        hu_put(work->x, work->slots[i].index, work->slots[i].before);
}

/* Sets `rest` to the target less the value, and says whether that is 0. */
static bool measure(steering *work)
{
    hu_exact_sum_at(work->drawing->ctx, work->sum, work->output, &work->value);
    mpq_sub(work->rest, work->target, work->value.low);
    return mpq_sgn(work->rest) == 0;
}

/* Has each of the first `count` slots take what those before it left. False if one would have to be
 * far larger than the other elements, which could grow from window to window. */
static bool fill_slots(steering *work, int count)
{
    const double most = fmin(0x1p16, hu_largest_value(work->format) / 8);
    for (int i = 0; i < count; i++)
        hu_put(work->x, work->slots[i].index, 0);
    for (int i = 0; i < count && !measure(work); i++) {
        mpq_set_d(work->scratch, (double)work->divisor);
        mpq_mul(work->rest, work->rest, work->scratch);
        mpq_set_d(work->scratch, work->slots[i].weight);
        mpq_div(work->rest, work->rest, work->scratch);
        const double needed = mpq_get_d(work->rest);
        if (fabs(needed) > most)
            return false;
        hu_put(work->x, work->slots[i].index, needed);
    }
    return true;
}

static bool reach_target(steering *work)
{
    for (int count = 1; count <= work->slot_count; count++) {
        if (fill_slots(work, count) && measure(work))
            return true;
        restore(work);
    }
    return false;
}

/* To the midpoint above the value's size, and `side` times a hair beyond. The hair is too small for
 * twice the precision to see, where the format's range allows. */
static bool steer_to_tie(steering *work, int side)
{
    const hu_format *format = work->format;
    measure(work);
    const double near = hu_round_to(format, HU_TOWARD_ZERO, mpq_get_d(work->value.low));
    if (near == 0 || !isfinite(near))
        return false;
    const double gap = hu_spacing_at(format, near);
    const double hair = fmax(ldexp(gap, -format->precision - 12), 4 * hu_smallest_value(format));
    if (side != 0 && hair > gap / 128)
        return false;
    mpq_set_d(work->target, side * hair);
    mpq_set_d(work->scratch, (double)work->divisor);
    mpq_div(work->target, work->target, work->scratch);
    mpq_set_d(work->scratch, near);
    mpq_add(work->target, work->target, work->scratch);
    mpq_set_d(work->scratch, copysign(gap / 2, near));
    mpq_add(work->target, work->target, work->scratch);
    return reach_target(work);
}

/* What is left is the rounding error of one element. */
static bool steer_to_nothing(steering *work)
{
    mpq_set_ui(work->target, 0, 1);
    if (fill_slots(work, 1))
        return true;
    restore(work);
    return false;
}

static int64_t steer_outputs(steering *work, bool to_ties)
{
    const int64_t outputs = hu_sum_outputs(work->sum);
    const int64_t most = hu_clamp(MOST_TERMS / (hu_sum_terms(work->sum) + 1), 1, MOST_OUTPUTS);
    const int64_t step = hu_ceil_div(outputs, most);
    int64_t reached = 0;
    for (work->output = 0; work->output < outputs; work->output += step) {
        find_slots(work);
        if (work->slot_count == 0 || work->terms < 2 || work->divisor == 0)
            continue;
        const int side = (int)((reached + 2) % 3) - 1;
        if (to_ties ? steer_to_tie(work, side) || steer_to_tie(work, 0) : steer_to_nothing(work)) {
            settle(work);
            reached++;
        }
    }
    return reached;
}

hu_status hu_steer_sums(hu_drawing *drawing, bool to_ties, bool *found)
{
    const hu_sum *sum = &drawing->meaning->sum;
    steering work = {drawing, sum, hu_dtype_format(drawing->meaning->dtype), drawing->drawn[0],
                     *sum};
    const size_t count = (size_t)hu_length(work.x);
    double *indices;
    HU_TRY(hu_alloc(drawing->ctx, count, sizeof *indices, &indices));
    const hu_status status =
        hu_alloc_zeroed(drawing->ctx, count, sizeof *work.is_settled, &work.is_settled);
    if (status == HU_OK) {
        for (size_t i = 0; i < count; i++)
            indices[i] = (double)(i + 1);
        const ptrdiff_t start = (const char *)sum->operands[HU_ROLE_A].data - (char *)work.x->data;
        work.places.operands[HU_ROLE_A] =
            (hu_operand){indices + (size_t)start / hu_dtype_size(work.x->dtype), HU_FLOAT64};
        hu_exact_value_init(&work.value, 64);
        mpq_inits(work.target, work.rest, work.scratch, NULL);
        *found = steer_outputs(&work, to_ties) > 0;
        mpq_clears(work.target, work.rest, work.scratch, NULL);
        hu_exact_value_clear(&work.value);
    }
    hu_free(drawing->ctx, indices);
    hu_free(drawing->ctx, work.is_settled);
    return status;
}
