/* The terms that a sum has lost: one, or a run at either end, along one of its axes or along all.
 */
#include <inttypes.h>
#include <math.h>

#include "audit/causes/inferred.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/terms.h"

enum { SAMPLED = 24, MOST_TERMS = 1 << 15 };

/* Term k is lost if k / stride % extent is in [first, end). */
typedef struct loss {
    int axis; /* -1 for all the terms in their order */
    int64_t stride;
    int64_t extent;
    int64_t first;
    int64_t end;
} loss;

typedef struct witness {
    double error;
    double bound;
    double rounding; /* of what was got; 0 for one that can only refute */
} witness;

typedef struct inquiry {
    const hu_suspect *suspect;
    hu_sum_case audited;
    int64_t terms;
    int count;
    witness witnesses[2 * SAMPLED];
    double last_bit; /* the least of theirs */
    double *values;  /* [witness][term], as each goes into the output */
    double *running; /* [witness][index + 1], their sums up to each index of an axis */
    loss best;
    double best_evidence;
    bool has_rival; /* that loses other terms, and fits as well */
} inquiry;

static void add_witness(inquiry *work, const hu_bound *bound, int64_t index)
{
    const hu_sum *sum = work->audited.sum;
    const hu_examined examined = hu_examine(&work->audited, index, false);
    bool is_new = isfinite(examined.error) && examined.special == 0 && !examined.facts.scale;
    for (int w = 0; w < work->count; w++)
        is_new &= work->witnesses[w].error != examined.error;
    if (!is_new)
        return;
    const hu_element element = hu_element_at(sum, index);
    hu_terms terms = hu_terms_of(work->audited.ctx, sum, &element);
    double *value = work->values + work->count * work->terms;
    for (hu_term term; hu_next_term(&terms, &term);)
        *value++ = term.a * term.b * hu_sum_alpha(sum) / (double)element.divisor;
    /* Lost terms make the output larger where they cancelled, and its rounding with it. */
    hu_facts facts = examined.facts;
    facts.exact = hu_case_got(&work->audited, index);
    if (facts.exact != 0)
        work->last_bit = fmin(work->last_bit, hu_last_bit(facts.exact));
    work->witnesses[work->count++] =
        (witness){examined.error, 1.0625 * hu_element_bound(bound, &facts, true),
                  hu_unit_roundoff(work->audited.declared.output) * fabs(facts.exact)};
}

/* -ln of the chance that the lost terms come so near to the errors; 0 if they do not fit. */
static double evidence_for(const inquiry *work, const loss *lost)
{
    double evidence = 0;
    for (int w = 0; w < work->count; w++) {
        const witness *seen = &work->witnesses[w];
        const double *running = work->running + w * (work->terms + 1);
        const double left = fabs(seen->error + (running[lost->end] - running[lost->first]));
        if (!(left <= seen->bound))
            return 0;
        if (seen->rounding > 0 && seen->error != 0)
            evidence +=
                log(fabs(seen->error) / fmax(2 * left, fmax(seen->rounding, work->last_bit)));
    }
    return evidence;
}

static int64_t terms_lost(const inquiry *work, const loss *lost)
{
    return (lost->end - lost->first) * (work->terms / lost->extent);
}

static bool is_lost(const loss *lost, int64_t term)
{
    const int64_t index = term / lost->stride % lost->extent;
    return index >= lost->first && index < lost->end;
}

static bool loses_the_same(const inquiry *work, const loss *a, const loss *b)
{
    bool is_same = terms_lost(work, a) == terms_lost(work, b);
    for (int64_t k = 0; k < work->terms && is_same; k++)
        is_same = is_lost(a, k) == is_lost(b, k);
    return is_same;
}

static void consider(inquiry *work, loss lost, int64_t first, int64_t end)
{
    lost.first = first;
    lost.end = end;
    const double evidence = evidence_for(work, &lost);
    if (evidence <= 0 || evidence < work->best_evidence - 1)
        return;
    const bool is_better = work->best.extent == 0 || evidence > work->best_evidence + 1;
    work->has_rival = !is_better && (work->has_rival || !loses_the_same(work, &lost, &work->best));
    if (is_better || terms_lost(work, &lost) < terms_lost(work, &work->best)) {
        work->best = lost;
        work->best_evidence = evidence;
    }
}

static void search_axis(inquiry *work, loss along)
{
    for (int w = 0; w < work->count; w++) {
        double *running = work->running + w * (work->terms + 1);
        const double *value = work->values + w * work->terms;
        memset(running, 0, (size_t)(along.extent + 1) * sizeof *running);
        for (int64_t k = 0, i = 0; k < work->terms; i = i + 1 < along.extent ? i + 1 : 0)
            for (const int64_t end = k + along.stride; k < end; k++)
                running[i + 1] += value[k];
        for (int64_t i = 0; i < along.extent; i++)
            running[i + 1] += running[i];
    }
    for (int64_t i = 0; i < along.extent; i++) {
        consider(work, along, i, i + 1);
        if (i > 0 && i + 1 < along.extent) {
            consider(work, along, i, along.extent);
            consider(work, along, 0, i + 1);
        }
    }
}

/* Only a convolution's axes have names. */
static void search(inquiry *work)
{
    const hu_sum *sum = work->audited.sum;
    int64_t stride = work->terms;
    for (int axis = 0; axis < sum->term_rank && sum->window_count > 0; axis++) {
        const int64_t extent = sum->term_axes[axis].extent;
        stride /= extent;
        if (extent > 1)
            search_axis(work, (loss){axis, stride, extent});
    }
    search_axis(work, (loss){-1, 1, work->terms});
}

/* Gives the sum a copy of its weights, or else of its terms, in which the lost ones are zero. */
static hu_status without_lost_terms(const inquiry *work, hu_sum *sum, hu_tensor **copy)
{
    const hu_role role = sum->operands[HU_ROLE_B].data ? HU_ROLE_B : HU_ROLE_A;
    hu_operand *operand = &sum->operands[role];
    hu_tensor view = {.dtype = operand->dtype, .data = (void *)operand->data};
    int64_t *strides[HU_MAX_RANK];
    for (int i = 0; i < sum->output_rank + sum->term_rank; i++) {
        const bool is_term = i >= sum->output_rank;
        hu_sum_axis *axis = is_term ? &sum->term_axes[i - sum->output_rank] : &sum->output_axes[i];
        if (!is_term && axis->strides[role] == 0)
            continue;
        strides[view.shape.rank] = &axis->strides[role];
        view.strides[view.shape.rank] = axis->strides[role];
        view.shape.dims[view.shape.rank++] = axis->extent;
    }
    const int rank = view.shape.rank;
    HU_TRY(hu_tensor_copy(work->audited.ctx, &view, copy));
    operand->data = (*copy)->data;
    for (int axis = 0; axis < rank; axis++)
        *strides[axis] = (*copy)->strides[axis];
    const int64_t elements = hu_shape_elements(&view.shape);
    for (int64_t k = 0; k < work->terms; k++)
        for (int64_t i = is_lost(&work->best, k) ? k : elements; i < elements; i += work->terms)
            hu_store_bits((*copy)->data, hu_dtype_size(view.dtype), i, 0);
    return HU_OK;
}

static const char *noun_of(const hu_sum *sum, int axis)
{
    static const char *const taps[HU_MAX_WINDOWS] = {"kernel plane", "kernel row", "kernel column"};
    for (int w = 0; w < sum->window_count; w++)
        if (sum->windows[w].term_axis == axis)
            return sum->window_count == 1 ? "tap" : taps[HU_MAX_WINDOWS - sum->window_count + w];
    return axis < 0 ? "term" : "input channel";
}

static void render_loss(const inquiry *work, hu_text *text)
{
    const loss *lost = &work->best;
    const char *noun = noun_of(work->audited.sum, lost->axis);
    if (lost->first > 0 && lost->end < lost->extent) {
        hu_text_printf(text, "%s %" PRId64 " of %" PRId64 ", counted from 0", noun, lost->first,
                       lost->extent);
        return;
    }
    hu_text_printf(text, "the %s", lost->first == 0 ? "first" : "last");
    if (lost->end - lost->first > 1)
        hu_text_printf(text, " %" PRId64, lost->end - lost->first);
    hu_text_printf(text, " of %" PRId64 " %ss", lost->extent, noun);
}

/* About three losses are tried for each term, and each witness gives 1 by chance. */
static bool sample_convinces(const inquiry *work)
{
    return work->best_evidence - work->count >= log(3000 * (double)work->terms);
}

static hu_status name_loss(const inquiry *work, const hu_result *trial, bool may_be_partial)
{
    const hu_result *result = work->suspect->result;
    const bool passes = trial->verdict <= HU_ROUNDING;
    int64_t explained = 0;
    for (int64_t i = 0; i < result->comparison.elements; i++)
        explained += result->failing[i] && !trial->failing[i];
    if (!passes && (2 * explained <= result->outside_bound || !may_be_partial))
        return HU_OK;
    hu_text text = {.ctx = work->audited.ctx};
    if (passes)
        hu_text_printf(&text, "%s leaves out ",
                       result->comparison.elements > 1 ? "every sum" : "the sum");
    else
        hu_text_printf(&text, "%" PRId64 " of the %" PRId64 " sums that fail leave out ", explained,
                       result->outside_bound);
    render_loss(work, &text);
    if (work->has_rival)
        hu_text_printf(&text, ", or others that the data cannot tell from that");
    if (!passes)
        hu_text_printf(&text, ". That does not hold for the result as a whole");
    return hu_name_inferred(
        work->suspect, HU_CAUSE_SOURCE,
        passes ? 1 : fmin((double)explained / (double)result->outside_bound, HU_NOT_ALL),
        work->has_rival, &text);
}

static hu_status confirm(const inquiry *work, bool may_be_partial)
{
    hu_context *ctx = work->audited.ctx;
    hu_result trial = {0};
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)hu_sum_outputs(work->audited.sum), 1, &trial.failing));
    hu_sum sum = *work->audited.sum;
    hu_tensor *copy = NULL;
    hu_status status = without_lost_terms(work, &sum, &copy);
    if (status == HU_OK)
        status = hu_try_sum(work->suspect, &sum, &trial);
    if (status == HU_OK)
        status = name_loss(work, &trial, may_be_partial);
    hu_tensor_free(copy);
    hu_free(ctx, trial.failing);
    return status;
}

/* In 16 bits a lost term is little more than a rounding. Few outputs fail and many losses fit them,
 * so others have to refute those, and only the whole result can confirm one. */
static hu_status inquire(inquiry *work)
{
    const hu_bound bound = hu_bound_for(&work->audited.declared);
    int64_t picked[SAMPLED];
    const int count = hu_pick_failing(work->suspect, SAMPLED, picked);
    for (int i = 0; i < count; i++)
        add_witness(work, &bound, picked[i]);
    HU_TRY(hu_check_cancelled(work->audited.ctx));
    search(work);
    const int64_t elements = work->suspect->result->comparison.elements;
    if (sample_convinces(work))
        return confirm(work, true);
    if (work->best_evidence == 0 || work->count < 2 || elements < 64)
        return HU_OK;
    const int failing = work->count;
    for (int i = 0; i < SAMPLED; i++)
        add_witness(work, &bound, i * elements / SAMPLED + i % 2);
    HU_TRY(hu_check_cancelled(work->audited.ctx));
    for (int w = failing; w < work->count; w++)
        work->witnesses[w].rounding = 0;
    work->best = (loss){0};
    work->best_evidence = 0;
    work->has_rival = false;
    search(work);
    return work->best_evidence > 0 && work->count >= SAMPLED / 2 ? confirm(work, false) : HU_OK;
}

hu_status hu_infer_missing_terms(const hu_suspect *suspect)
{
    inquiry work = {
        suspect,
        hu_sum_case_of(suspect->ctx, suspect->evaluated, suspect->got, suspect->declaration),
        .last_bit = INFINITY};
    const hu_sum *sum = work.audited.sum;
    work.terms = hu_sum_terms(sum);
    if (sum->is_running || sum->is_transposed || work.terms < 2 || work.terms > MOST_TERMS ||
        (sum->window_count > 0 && !sum->operands[HU_ROLE_B].data) ||
        sum->output_rank + sum->term_rank > HU_MAX_RANK)
        return HU_OK;
    const int64_t count = hu_min(2 * (int64_t)SAMPLED, suspect->result->comparison.elements);
    HU_TRY(hu_alloc(suspect->ctx, (size_t)(count * (2 * work.terms + 1)), sizeof(double),
                    &work.values));
    work.running = work.values + count * work.terms;
    const hu_status status = inquire(&work);
    hu_free(suspect->ctx, work.values);
    return status;
}
