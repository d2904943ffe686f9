/* The divisor that each output of a pool, a mean or a sum really used. */
#include "audit/causes/divisor.h"

#include <inttypes.h>
#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/fast/survey.h"
#include "oracle/terms.h"

enum { SCREENED = 32, WITNESSES = 64 };

int64_t hu_window_positions(const hu_sum *sum, int64_t *inner)
{
    int64_t positions = 1;
    *inner = 1;
    if (sum->window_count == 0)
        return 1;
    for (int axis = sum->windows->output_axis; axis < sum->output_rank; axis++)
        *(axis <= sum->windows[sum->window_count - 1].output_axis ? &positions : inner) *=
            sum->output_axes[axis].extent;
    return positions;
}

/* Whether the ratios of a few outputs are near other whole numbers more often than by chance. */
static bool is_promising(const hu_divisor_inquiry *work)
{
    const hu_sum_case *audited = &work->audited;
    int64_t picked[SCREENED];
    const int count = hu_pick_failing(work->suspect, SCREENED, picked);
    int near = 0;
    for (int i = 0; i < count; i++) {
        const double right = (double)hu_element_at(audited->sum, picked[i]).divisor;
        const double ratio =
            hu_case_reference(audited, picked[i]) / hu_case_got(audited, picked[i]) * right;
        const double whole = round(ratio);
        near += whole >= 1 && whole != right &&
                fabs(ratio - whole) < 0.15 + 2 * hu_unit_roundoff(audited->declared.output) * ratio;
    }
    return 5 * near >= 2 * count;
}

/* But for underflow, the bound times the divisor is the same for every divisor above 1. */
static void note_quotient(const hu_divisor_inquiry *work, int64_t index, hu_facts facts,
                          bool is_plain)
{
    const double got = hu_case_got(&work->audited, index);
    const double right = facts.divisor;
    const double ratio = facts.exact / got * right;
    hu_quotient *found = &work->quotients[index];
    *found = (hu_quotient){ratio, -1, (int32_t)right};
    if (!is_plain || !isfinite(ratio) || !isfinite(got)) {
        found->ratio = right;
        found->reach = work->suspect->result->failing[index] ? -1 : INFINITY;
        return;
    }
    facts.divisor = fmax(round(ratio), 1);
    facts.exact *= right / facts.divisor;
    facts.magnitude *= right / facts.divisor;
    found->reach =
        (float)(facts.divisor * hu_element_bound(&work->bound, &facts, false) / fabs(got) +
                0x1p-51 * fabs(ratio));
}

static void note_examined(const hu_divisor_inquiry *work, int64_t index)
{
    const hu_examined element = hu_examine(&work->audited, index, false);
    note_quotient(work, index, element.facts, element.special == 0 && !element.facts.scale);
}

static void note_surveyed(void *shared, int worker, const hu_surveyed *outputs)
{
    (void)worker;
    for (int64_t j = 0; j < outputs->count; j++) {
        const double divisor = outputs->divisors ? outputs->divisors[j] : 1;
        const hu_facts facts = {.exact = outputs->sums[j] / (outputs->lows ? 1 : divisor),
                                .magnitude = outputs->magnitudes[j] / divisor,
                                .terms = outputs->nonzeros[j],
                                .divisor = divisor};
        const int64_t index = outputs->first + j * outputs->step;
        if (outputs->lows && isnan(facts.exact))
            note_examined(shared, index);
        else
            note_quotient(shared, index, facts, true);
    }
}

static hu_status find_quotients(hu_divisor_inquiry *work)
{
    const hu_sum_case *audited = &work->audited;
    work->bound = hu_bound_for_inputs(&audited->declared,
                                      audited->declared.inputs ? hu_largest_input(audited) : 1);
    if (hu_float64_suffices(audited))
        return hu_survey(audited->ctx, audited->sum, note_surveyed, work);
    return hu_survey_closely(audited->ctx, audited->sum, note_surveyed, work);
}

static const hu_divisor_span every_divisor = {1, INT32_MAX};

static hu_divisor_span narrowed(hu_divisor_span allowed, const hu_quotient *by)
{
    const double low = by->ratio - by->reach;
    const double high = by->ratio + by->reach;
    return (hu_divisor_span){low > allowed.low ? low : allowed.low,
                             high < allowed.high ? high : allowed.high};
}

/* The one whole number in it, or 0. */
static int32_t only_divisor(hu_divisor_span allowed)
{
    if (allowed.low > allowed.high)
        return 0;
    const int32_t highest = (int32_t)allowed.high;
    return highest >= allowed.low && highest - 1 < allowed.low ? highest : 0;
}

/* In a long mean the bounds leave several divisors open. One that is next to the right one is taken
 * if it leaves an eighth of the error at most. */
static int32_t fit_neighbour(const hu_divisor_inquiry *work, hu_divisor_span allowed)
{
    const int32_t right = work->quotients->right;
    for (int32_t divisor = right - 1; divisor <= right + 1; divisor += 2) {
        if (work->audited.sum->divide_by_taps || divisor < allowed.low || divisor > allowed.high)
            continue;
        double before = 0;
        double after = 0;
        for (const hu_quotient *q = work->quotients; q < work->quotients + work->count; q++) {
            const double weight = 1 / ((double)q->reach * q->reach);
            before += weight * (q->ratio - right) * (q->ratio - right);
            after += weight * (q->ratio - divisor) * (q->ratio - divisor);
        }
        if (64 * after < before)
            return divisor;
    }
    return 0;
}

static void assign(hu_divisor_inquiry *work, int64_t index, int32_t shared)
{
    const hu_quotient *own = &work->quotients[index];
    const bool fails = work->suspect->result->failing[index];
    const int32_t divisor = shared || !fails ? shared : only_divisor(narrowed(every_divisor, own));
    work->used[index] = divisor == own->right ? 0 : divisor;
    work->explained += fails && work->used[index];
}

/* An output takes the divisor that all outputs pin down together; failing that, the one of all
 * those at its position; failing that, its own. */
static hu_status pin_divisors(hu_divisor_inquiry *work)
{
    int64_t inner;
    const int64_t positions = hu_window_positions(work->audited.sum, &inner);
    HU_TRY(hu_alloc(work->audited.ctx, (size_t)positions, sizeof *work->spans, &work->spans));
    hu_divisor_span all = every_divisor;
    for (int64_t p = 0; p < positions; p++)
        work->spans[p] = every_divisor;
    for (int64_t i = 0, p = 0; i < work->count; p = p + 1 < positions ? p + 1 : 0) {
        for (const int64_t end = i + inner; i < end; i++) {
            work->spans[p] = narrowed(work->spans[p], &work->quotients[i]);
            all = narrowed(all, &work->quotients[i]);
        }
    }
    work->common = only_divisor(all);
    if (!work->common || work->common == work->quotients->right) {
        const int32_t fitted = fit_neighbour(work, all);
        work->is_fitted = fitted;
        work->common = fitted ? fitted : work->common;
    }
    for (int64_t i = 0, p = 0; i < work->count; p = p + 1 < positions ? p + 1 : 0) {
        const int32_t shared = work->common ? work->common : only_divisor(work->spans[p]);
        for (const int64_t end = i + inner; i < end; i++)
            assign(work, i, shared);
    }
    return HU_OK;
}

void hu_list_divisor(hu_divisor_list *list, int32_t number)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == number)
            return;
    list->least = list->count == 0 || number < list->least ? number : list->least;
    list->most = number > list->most ? number : list->most;
    list->has_more |= list->count == HU_MOST_LISTED_DIVISORS;
    if (list->has_more)
        return;
    int place = list->count++;
    for (; place > 0 && list->items[place - 1] < number; place--)
        list->items[place] = list->items[place - 1];
    list->items[place] = number;
}

/* Whether chance cannot have brought the ratios so near to whole numbers. Outputs with the same
 * value and divisor are one witness, and round values are weak ones. */
static bool is_beyond_chance(const hu_divisor_inquiry *work)
{
    const hu_sum_case *audited = &work->audited;
    const double roundoff = hu_unit_roundoff(audited->declared.output);
    int64_t picked[WITNESSES];
    const int count = hu_pick_failing(work->suspect, WITNESSES, picked);
    int witnesses = 0;
    hu_divisor_list divisors = {0};
    double nearness = 0;
    double sizes = 0;
    double last_bit = INFINITY;
    for (int i = 0; i < count; i++) {
        const int64_t index = picked[i];
        const double got = hu_case_got(audited, index);
        const int32_t divisor = work->used[index];
        bool is_new = divisor && isfinite(got) && got != 0;
        for (int w = 0; w < witnesses && is_new; w++)
            is_new = hu_case_got(audited, picked[w]) != got || work->used[picked[w]] != divisor;
        /* The rest of the outputs had their chance too. */
        nearness -= divisor ? 0 : 2;
        if (!is_new)
            continue;
        picked[witnesses++] = index;
        hu_list_divisor(&divisors, divisor);
        nearness -= log(2 * fmax(fabs(work->quotients[index].ratio - divisor), roundoff * divisor));
        nearness -= 1.5;
        sizes += log(fabs(got));
        last_bit = fmin(last_bit, hu_last_bit(got));
    }
    /* On constant data, terms that are lost look like a larger divisor. */
    if (witnesses == 0 || (witnesses < 4 && divisors.most > hu_sum_terms(audited->sum) + 1))
        return false;
    const bool is_partial = work->explained < work->suspect->result->outside_bound;
    const double digits_needed = log(100) * (is_partial ? witnesses : 1) + 2 * (divisors.count - 1);
    return sizes - witnesses * log(last_bit) >= digits_needed &&
           (nearness >= log(200) || (work->common && witnesses >= 16));
}

/* Without a common divisor, the outputs that have their own are within their bounds by how it was
 * found, and the others are judged with those set right. */
static hu_status confirm(const hu_divisor_inquiry *work, bool *passes)
{
    const hu_suspect *suspect = work->suspect;
    hu_result trial = {0};
    hu_status status;
    if (work->common) {
        hu_sum sum = *work->audited.sum;
        sum.divisor = work->common;
        sum.divide_by_taps = false;
        status = hu_try_sum(suspect, &sum, &trial);
    } else {
        hu_tensor *mended;
        HU_TRY(hu_tensor_copy(suspect->ctx, suspect->got, &mended));
        const size_t size = hu_dtype_size(mended->dtype);
        for (int64_t i = 0; i < work->count; i++)
            if (work->used[i])
                hu_store_bits(mended->data, size, i,
                              hu_load_bits(work->audited.reference->data, size, i));
        status = hu_judge(suspect->ctx, suspect->evaluated, mended, suspect->declaration, &trial);
        hu_tensor_free(mended);
    }
    *passes = trial.verdict <= HU_ROUNDING;
    return status;
}

static hu_status inquire(hu_divisor_inquiry *work)
{
    hu_context *ctx = work->audited.ctx;
    const int64_t failing = work->suspect->result->outside_bound;
    HU_TRY(hu_alloc(ctx, (size_t)work->count, sizeof *work->quotients, &work->quotients));
    HU_TRY(hu_alloc(ctx, (size_t)work->count, sizeof *work->used, &work->used));
    HU_TRY(hu_alloc(ctx, (size_t)work->count, 1, &work->marks));
    HU_TRY(find_quotients(work));
    HU_TRY(pin_divisors(work));
    if (2 * work->explained < failing || !is_beyond_chance(work))
        return HU_OK;
    bool passes = false;
    if (work->explained == failing)
        HU_TRY(confirm(work, &passes));
    if (!passes && (failing == 0 || work->is_fitted))
        return HU_OK;

    hu_text text = {.ctx = ctx};
    const hu_status status = hu_render_divisors(work, &text);
    if (work->explained < failing)
        hu_text_printf(&text, ". That accounts for only %" PRId64 " of the %" PRId64 " that fail",
                       work->explained, failing);
    else if (!passes)
        hu_text_printf(&text, ". With that the result still fails as a whole");
    text.status = status != HU_OK ? status : text.status;
    return hu_name_inferred(
        work->suspect, HU_CAUSE_DIVISOR,
        passes ? 1 : fmin((double)work->explained / (double)failing, HU_NOT_ALL), false, &text);
}

hu_status hu_infer_divisors(const hu_suspect *suspect)
{
    hu_divisor_inquiry work = {
        suspect,
        hu_sum_case_of(suspect->ctx, suspect->evaluated, suspect->got, suspect->declaration),
        .count = suspect->result->comparison.elements};
    const hu_sum *sum = work.audited.sum;
    if (!hu_sum_is_plain(sum) || sum->operands[HU_ROLE_B].data ||
        sum->operands[HU_ROLE_BIAS].data || sum->divisor < 1 ||
        hu_max(sum->divisor, hu_sum_terms(sum)) >= INT32_MAX - 1 || !is_promising(&work))
        return HU_OK;
    const hu_status status = inquire(&work);
    hu_free(suspect->ctx, work.quotients);
    hu_free(suspect->ctx, work.used);
    hu_free(suspect->ctx, work.spans);
    hu_free(suspect->ctx, work.marks);
    return status;
}
