#include "audit/causes/convention.h"

#include <math.h>

#include "audit/causes/convention_screen.h"
#include "audit/causes/convention_text.h"
#include "oracle/base/memory.h"
#include "oracle/strided.h"

/* A rival is run in full only if it is this many times nearer on the probes than the node's own
 * reading, which also keeps a result at the edge of its limit from passing under one by luck. */
#define NEARER 4
/* What stands in for the own reading's score where that has another shape. */
#define UNRELATED 0.125

enum { MOST_FITTING = 5, SMALL_RESULT = 4096, MISSES_IF_SMALL = 6, MISSES_IF_LARGE = 2 };
enum { PAIRED_TOPICS = (1 << HU_ALONE) - 1 };

typedef struct search {
    hu_context *ctx;
    const hu_evaluated *evaluated;
    hu_tensor *got;
    const hu_declaration *declaration;
    hu_result *result;
    hu_variant own;
    hu_screen screen;
    double limit; /* of a score */
    int misses_left;
    hu_kept_tensors kept;
    const hu_slip *first_slip; /* while the second of a pair is being offered */

    hu_candidate *candidates; /* of the round */
    size_t count;
    size_t capacity;
    bool is_settled;

    /* The single slip that has come nearest, short of explaining everything: */
    hu_candidate partial;
    double partial_share;
    int64_t partial_left;
} search;

/* One reading, run in full. */
typedef struct trial {
    hu_meaning meaning;
    hu_tensor view; /* of `got`, as the reading computes it */
    hu_tensor *reference;
    hu_result judged;
} trial;

/* *exists is false for a variant that is no valid use of the operator. */
static hu_status infer(const search *find, const hu_variant *variant, hu_meaning *meaning,
                       bool *exists)
{
    const hu_meaning *own = find->evaluated->meaning;
    hu_status status = HU_OK;
    if (variant->is_recomputed)
        status =
            hu_node_infer(find->ctx, &variant->node, variant->inputs, own->call.output, meaning);
    else
        *meaning = *own;
    *exists = status == HU_OK && meaning->dtype == own->dtype;
    return status == HU_INVALID || status == HU_UNSUPPORTED || status == HU_LIMIT ? HU_OK : status;
}

/* Where the shapes differ, a slip that gives the right one says something even if it is not near.
 */
static bool can_explain_shape(const search *find, const hu_candidate *candidate)
{
    return !hu_result_was_compared(find->result) && candidate->slip_count == 1 &&
           candidate->slips->cause != HU_CAUSE_LAYOUT && candidate->variant.is_recomputed;
}

/* Infinite for one that is invalid or gives another shape. */
static hu_status score(const search *find, hu_candidate *candidate)
{
    hu_meaning meaning;
    hu_tensor view;
    bool exists;
    candidate->score = INFINITY;
    HU_TRY(infer(find, &candidate->variant, &meaning, &exists));
    if (!exists || !hu_view_as_computed(&candidate->variant, &meaning, find->got, &view))
        return HU_OK;
    return hu_screen_score(&find->screen, &candidate->variant, &meaning,
                           can_explain_shape(find, candidate) ? INFINITY : find->limit,
                           &candidate->score);
}

static hu_status take_candidate(const hu_offers *offers)
{
    search *find = offers->taker;
    HU_TRY(hu_reserve(find->ctx, find->count + 1, sizeof *find->candidates, &find->candidates,
                      &find->capacity));
    hu_candidate *candidate = &find->candidates[find->count];
    *candidate = (hu_candidate){offers->draft};
    if (find->first_slip)
        candidate->slips[candidate->slip_count++] = *find->first_slip;
    candidate->slips[candidate->slip_count++] = offers->slip;
    HU_TRY(score(find, candidate));
    find->count += candidate->score <= find->limit ||
                   (isfinite(candidate->score) && can_explain_shape(find, candidate));
    return HU_OK;
}

static hu_status take_first_of_pair(const hu_offers *offers)
{
    search *find = offers->taker;
    hu_meaning meaning;
    bool exists;
    HU_TRY(infer(find, &offers->draft, &meaning, &exists));
    if (!exists)
        return HU_OK;
    find->first_slip = &offers->slip;
    const unsigned later = PAIRED_TOPICS & ~1U << offers->slip.topic;
    const hu_status status = hu_offer_rivals(&(hu_offers){
        find->ctx, &offers->draft, &meaning, later, take_candidate, find, &find->kept});
    find->first_slip = NULL;
    return status;
}

static hu_status set_limit(search *find)
{
    double own = UNRELATED;
    if (hu_result_was_compared(find->result))
        HU_TRY(
            hu_screen_score(&find->screen, &find->own, find->evaluated->meaning, INFINITY, &own));
    find->limit = own / NEARER;
    return HU_OK;
}

/* Needs a candidate with a finite score. Free the reference even on failure. */
static hu_status evaluate(const search *find, const hu_candidate *candidate, trial *run)
{
    bool exists;
    hu_tier_counts unused = {{0}};
    HU_TRY(infer(find, &candidate->variant, &run->meaning, &exists));
    hu_view_as_computed(&candidate->variant, &run->meaning, find->got, &run->view);
    if (!candidate->variant.is_recomputed)
        return HU_OK;
    return hu_evaluate_dense(find->ctx, &run->meaning, &run->reference, &unused);
}

static const hu_tensor *reference_of(const search *find, const trial *run)
{
    return run->reference ? run->reference : find->evaluated->reference;
}

/* `failing` is as in hu_result. */
static hu_status judge(const search *find, const hu_candidate *candidate, uint8_t *failing,
                       trial *run)
{
    const hu_result *result = find->result;
    const hu_evaluated evaluated = {&candidate->variant.node, &run->meaning,
                                    reference_of(find, run)};
    hu_tensor *shared;
    hu_tensor *dense = NULL;
    HU_TRY(hu_tensor_share(find->ctx, &run->view, find->got, &shared));
    run->judged = (hu_result){result->label, result->node, result->tensor, result->sample};
    run->judged.failing = failing;
    hu_status status = hu_tensor_dense(find->ctx, shared, &dense);
    if (status == HU_OK)
        status = hu_judge(find->ctx, &evaluated, dense, find->declaration, &run->judged);
    run->judged.failing = NULL;
    hu_tensor_free(dense);
    hu_tensor_free(shared);
    return status;
}

static bool has_known_precision(const hu_result *result)
{
    for (int i = 0; i < result->cause_count; i++)
        if (result->causes[i].is_resemblance)
            return false;
    return result->verdict == HU_IMPRECISE && !result->has_unnamed_fault;
}

/* Less precision may come on top of a convention, if it does not explain the result by itself. */
static bool fits(const search *find, const hu_result *judged)
{
    return judged->verdict <= HU_ROUNDING ||
           (has_known_precision(judged) && !has_known_precision(find->result));
}

/* The untried candidate with the least score, if that is at most `limit`; the first of equals. */
static hu_candidate *take_best(search *find, double limit)
{
    hu_candidate *best = NULL;
    for (hu_candidate *next = find->candidates; next && next < find->candidates + find->count;
         next++)
        if (!next->was_tried && next->score <= limit && (!best || next->score < best->score))
            best = next;
    if (best)
        best->was_tried = true;
    return best;
}

static bool has_same_causes(const hu_candidate *a, const hu_candidate *b)
{
    for (int i = 0; i < a->slip_count; i++)
        if (a->slips[i].cause != b->slips[i].cause)
            return false;
    return true;
}

static bool reads_alike(const trial *a, const trial *b)
{
    return hu_shape_equal(&a->view.shape, &b->view.shape) &&
           memcmp(a->view.strides, b->view.strides,
                  (size_t)a->view.shape.rank * sizeof *a->view.strides) == 0;
}

static bool has_same_geometry(const hu_window *a, const hu_window *b)
{
    for (int i = 0; i < a->rank; i++)
        if (a->axes[i].pad_begin != b->axes[i].pad_begin ||
            a->axes[i].pad_end != b->axes[i].pad_end)
            return false;
    return true;
}

/* Whether the two differ only in how they come to the same padding. */
static bool is_same_padding(const hu_candidate *a, const trial *of_a, const hu_candidate *b,
                            const trial *of_b)
{
    for (int i = 0; i < a->slip_count; i++)
        if ((a->slips[i].topic != HU_ON_PADDING || b->slips[i].topic != HU_ON_PADDING) &&
            strcmp(a->slips[i].did, b->slips[i].did) != 0)
            return false;
    return reads_alike(of_a, of_b) &&
           has_same_geometry(&of_a->meaning.window, &of_b->meaning.window);
}

static hu_status fits_as_well(const search *find, const hu_candidate *best, const trial *of_best,
                              const hu_candidate *other, bool *equal)
{
    trial run = {0};
    HU_TRY(infer(find, &other->variant, &run.meaning, equal));
    hu_view_as_computed(&other->variant, &run.meaning, find->got, &run.view);
    if (is_same_padding(best, of_best, other, &run))
        return HU_OK;
    hu_status status = evaluate(find, other, &run);
    if (status == HU_OK &&
        !(reads_alike(of_best, &run) &&
          memcmp(reference_of(find, &run)->data, reference_of(find, of_best)->data,
                 hu_tensor_bytes(find->got)) == 0)) {
        status = judge(find, other, NULL, &run);
        *equal = fits(find, &run.judged) &&
                 (run.judged.verdict <= HU_ROUNDING || of_best->judged.verdict == HU_IMPRECISE);
    }
    hu_tensor_free(run.reference);
    return status;
}

/* Names a reading that fits, and the others that fit as well. */
static hu_status settle(search *find, const hu_candidate *best, const trial *of_best)
{
    const hu_candidate *fitting[MOST_FITTING] = {best};
    int count = 1;
    const double limit = fmin(find->limit, NEARER * best->score + 0x1p-50);
    for (const hu_candidate *other;
         count < MOST_FITTING && find->misses_left > 0 && (other = take_best(find, limit));) {
        bool is_new = true;
        for (int i = 0; i < count; i++)
            is_new &= !has_same_causes(fitting[i], other);
        bool equal = false;
        if (is_new)
            HU_TRY(fits_as_well(find, best, of_best, other, &equal));
        if (equal)
            fitting[count++] = other;
        find->misses_left -= is_new && !equal;
    }
    find->is_settled = true;
    return hu_name_conventions(find->ctx, fitting, count, &of_best->judged, find->declaration,
                               find->result);
}

/* Keeps a single slip that mends most of what fails, or at least the shape. */
static void note_partial(search *find, const hu_candidate *candidate, const trial *run,
                         const uint8_t *failing)
{
    const hu_result *result = find->result;
    const int64_t elements = hu_shape_elements(&find->got->shape);
    const int64_t left = run->judged.outside_bound;
    const bool was_compared = hu_result_was_compared(result);
    if (candidate->slip_count > 1 || result->verdict != HU_WRONG || left == 0)
        return;
    if (was_compared ? left > result->outside_bound / NEARER || !result->failing
                     : left > elements / NEARER && !can_explain_shape(find, candidate))
        return;
    int64_t still = was_compared ? 0 : left;
    for (int64_t i = 0; i < elements && was_compared; i++)
        still += failing[i] && result->failing[hu_offset_of(&run->view, i)];
    /* It may have mended all that failed, and broken others. */
    const double share =
        1 - fmax((double)still, 0.5) / (double)(was_compared ? result->outside_bound : elements);
    if (find->partial.slip_count == 0 || share > find->partial_share) {
        find->partial = *candidate;
        find->partial_share = share;
        find->partial_left = left;
    }
}

/* Where a reading fails is where the others are best told from it. */
static hu_status learn_from_miss(search *find, const trial *run)
{
    find->misses_left--;
    if (run->judged.worst.index < 0)
        return HU_OK;
    hu_screen_add(&find->screen, hu_offset_of(&run->view, run->judged.worst.index));
    HU_TRY(set_limit(find));
    for (size_t i = 0; i < find->count; i++)
        if (!find->candidates[i].was_tried)
            HU_TRY(score(find, &find->candidates[i]));
    return HU_OK;
}

static hu_status try_in_full(search *find, const hu_candidate *candidate)
{
    uint8_t *failing;
    HU_TRY(hu_alloc_zeroed(find->ctx, (size_t)hu_shape_elements(&find->got->shape), 1, &failing));
    trial run = {0};
    hu_status status = evaluate(find, candidate, &run);
    if (status == HU_OK)
        status = judge(find, candidate, failing, &run);
    if (status == HU_OK && fits(find, &run.judged)) {
        status = settle(find, candidate, &run);
    } else if (status == HU_OK) {
        note_partial(find, candidate, &run, failing);
        status = learn_from_miss(find, &run);
    }
    hu_tensor_free(run.reference);
    hu_free(find->ctx, failing);
    return status;
}

/* `for_shape` receives the best of those that gave the shape but were not near enough to try. */
static hu_status run_round(search *find, unsigned topics, hu_status (*take)(const hu_offers *),
                           hu_candidate *for_shape)
{
    if (find->is_settled || find->misses_left == 0)
        return HU_OK;
    find->count = 0;
    HU_TRY(hu_offer_rivals(&(hu_offers){find->ctx, &find->own, find->evaluated->meaning, topics,
                                        take, find, &find->kept}));
    const hu_candidate *best;
    while (!find->is_settled && find->misses_left > 0 && (best = take_best(find, find->limit)))
        HU_TRY(try_in_full(find, best));
    best = for_shape ? take_best(find, 2) : NULL;
    if (best && can_explain_shape(find, best))
        *for_shape = *best;
    return HU_OK;
}

static hu_status run_rounds(search *find)
{
    hu_candidate for_shape = {.slip_count = 0};
    HU_TRY(set_limit(find));
    HU_TRY(run_round(find, PAIRED_TOPICS | 1 << HU_ALONE, take_candidate, &for_shape));
    if (!has_known_precision(find->result)) {
        HU_TRY(run_round(find, 1 << HU_LAST_RESORT, take_candidate, NULL));
        HU_TRY(run_round(find, PAIRED_TOPICS & ~(1U << HU_ON_OUTPUT), take_first_of_pair, NULL));
    }
    find->count = 0;
    if (!find->is_settled && find->partial.slip_count == 0 && for_shape.slip_count > 0)
        HU_TRY(try_in_full(find, &for_shape));
    if (find->is_settled || find->partial.slip_count == 0)
        return HU_OK;
    return hu_name_partial_convention(find->ctx, &find->partial, find->partial_share,
                                      find->partial_left, find->result);
}

hu_status hu_find_conventions(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                              const hu_declaration *declaration, hu_result *result)
{
    const bool is_small = hu_shape_elements(&got->shape) <= SMALL_RESULT;
    search find = {ctx,
                   evaluated,
                   got,
                   declaration,
                   result,
                   .own = {*evaluated->node},
                   .screen = hu_screen_for(ctx, evaluated, got, result),
                   .misses_left = is_small ? MISSES_IF_SMALL : MISSES_IF_LARGE};
    memcpy(find.own.inputs, evaluated->meaning->call.inputs, sizeof find.own.inputs);
    const hu_status status = run_rounds(&find);
    hu_free(ctx, find.candidates);
    hu_kept_tensors_free(ctx, &find.kept);
    return status;
}
