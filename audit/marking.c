#include "audit/marking.h"

#include <float.h>

#include "audit/case.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/convert.h"

enum { CHUNK = 1 << 15, PART_PER_THREAD = 1 << 17, LARGEST_PART = 1 << 22 };

/* What the share of an element that fails is multiplied by, to rank it. */
#define FAILING_RANK 0x1p200

static double value_at(const hu_tensor *tensor, int64_t index)
{
    return hu_load_real(tensor->data, tensor->dtype, index);
}

static bool is_special(const hu_marking *judged, int64_t index)
{
    const hu_tensor *got = judged->audited.got;
    return hu_dtype_format(got->dtype) &&
           !(isfinite(value_at(got, index)) &&
             isfinite(value_at(judged->audited.evaluated->reference, index)));
}

static bool has_left_the_range(const hu_marking *judged, int64_t index)
{
    return is_special(judged, index) && !isfinite(value_at(judged->audited.got, index));
}

static bool fails(int mark)
{
    return mark >= HU_VARIANCE_LOST && mark <= HU_OVERFLOWED;
}

static int mark_by(const hu_standard *standard, int64_t index, const hu_format *through)
{
    const hu_standing standing = hu_standing_of(standard, index, through);
    const hu_meaning *meaning = &standard->meaning;
    if (standing != HU_OUTSIDE || !meaning->routine->admits)
        return (int)standing;
    if (standard->output && meaning->leeway == 0 &&
        fabs(value_at(standard->centres, index)) < HU_WELL_IN_RANGE)
        return HU_OUTSIDE;
    const hu_tensor *got = standard->audited->got;
    const hu_liberty liberty = meaning->routine->admits(
        meaning, index, hu_load_bits(got->data, hu_dtype_size(got->dtype), index));
    return liberty == HU_NO_LIBERTY ? HU_OUTSIDE : HU_TOOK_LIBERTY + (int)liberty;
}

static void note_worst(hu_tally *found, int64_t index, double rank, double limit)
{
    if (rank > found->worst_rank || (rank == found->worst_rank && index < found->worst)) {
        found->worst = index;
        found->worst_rank = rank;
        found->worst_limit = limit;
    }
}

/* Counts an element that differs from the reference, and measures it against the standard. */
static void weigh(const hu_marking *judged, int64_t index, int mark, hu_tally *found)
{
    const hu_standard *standard = &judged->standard;
    const bool special = is_special(judged, index);
    found->marked[mark]++;
    found->specials += special && mark == HU_OUTSIDE;
    if (!standard->output || special || mark >= HU_TOOK_LIBERTY) {
        note_worst(found, index,
                   mark == HU_OUTSIDE ? INFINITY
                   : fails(mark)      ? 0x1p100
                                      : 0x1p-100,
                   NAN);
        return;
    }
    const double centre = value_at(standard->centres, index);
    const double limit = hu_standard_limit(standard, index, centre);
    const double rounding = standard->centres->dtype != standard->audited->got->dtype
                                ? hu_spacing_at(standard->output, centre) / 2
                                : 0;
    const double error = fabs(value_at(judged->audited.got, index) - centre);
    const double share =
        error / (limit > 0 ? limit + rounding : hu_spacing_at(standard->output, centre));
    found->limit_used = fmax(found->limit_used, share);
    note_worst(found, index, fails(mark) ? share * FAILING_RANK : share,
               limit > 0 ? limit + rounding : NAN);
}

static bool differs(const hu_marking *judged, int64_t index)
{
    const hu_tensor *got = judged->audited.got;
    const hu_tensor *reference = judged->audited.evaluated->reference;
    const size_t size = hu_dtype_size(got->dtype);
    if (hu_load_bits(got->data, size, index) == hu_load_bits(reference->data, size, index))
        return false;
    if (!judged->standard.output)
        return true;
    const double value = value_at(got, index);
    const double wanted = value_at(reference, index);
    return value != wanted && !(isnan(value) && isnan(wanted));
}

static int64_t piece_length(const hu_marking *judged, int64_t first)
{
    return hu_min(HU_PIECE, judged->standard.end - first);
}

/* The next place in a piece that the screen has left open, or `length`. */
static int64_t next_open(const uint8_t *screenings, int64_t from, int64_t length)
{
    if (from < length && screenings[from] == HU_SCREENED_OPEN)
        return from;
    const uint8_t *next = memchr(screenings + from, HU_SCREENED_OPEN, (size_t)(length - from));
    return next ? next - screenings : length;
}

/* The screen settles the elements that are no worse than an earlier one, as nearly all are. */
static void mark_piece(const hu_marking *judged, int64_t first, hu_tally *found)
{
    const hu_standard *standard = &judged->standard;
    const int64_t length = piece_length(judged, first);
    hu_screen_limits most = {found->limit_used};
    if (!judged->is_marked) { /* or else the marks may have been amended */
        most.share_out = fmin(found->limit_used, found->worst_rank / FAILING_RANK);
        most.settles_lost = found->worst_rank == INFINITY;
    }
    uint8_t screenings[HU_PIECE];
    const hu_screened_counts counts = hu_screen_piece(standard, first, most, screenings);
    found->specials += counts.lost;
    found->marked[HU_WITHIN] += counts.differing_in;
    found->marked[HU_OUTSIDE] += counts.out;
    uint8_t *marks = judged->marks + first;
    for (int i = 0; counts.out > 0 && i < HU_PIECE; i++)
        marks[i] = screenings[i] == HU_SCREENED_OUT ? HU_OUTSIDE : HU_WITHIN;
    for (int64_t i = 0; (i = next_open(screenings, i, length)) < length; i++) {
        if (!differs(judged, first + i))
            continue;
        if (!judged->is_marked)
            marks[i] = (uint8_t)mark_by(standard, first + i, NULL);
        weigh(judged, first + i, marks[i], found);
    }
}

/* The same with no marks: whatever is not HU_WITHIN counts as outside. */
static void pass_piece(const hu_marking *judged, int64_t first, hu_tally *found)
{
    const hu_standard *standard = &judged->standard;
    const int64_t length = piece_length(judged, first);
    uint8_t screenings[HU_PIECE];
    const hu_screened_counts counts =
        hu_screen_piece(standard, first, (hu_screen_limits){found->limit_used}, screenings);
    found->marked[HU_WITHIN] += counts.differing_in;
    found->marked[HU_OUTSIDE] += counts.out;
    for (int64_t i = 0; (i = next_open(screenings, i, length)) < length; i++) {
        if (!differs(judged, first + i))
            continue;
        if (hu_standing_of(standard, first + i, NULL) == HU_WITHIN)
            weigh(judged, first + i, HU_WITHIN, found);
        else
            found->marked[HU_OUTSIDE]++;
    }
}

static void mark_chunk(void *shared, int worker, int64_t task)
{
    const hu_marking *judged = shared;
    hu_tally found = judged->tallies[worker];
    const int64_t start = judged->standard.first + task * CHUNK;
    const int64_t end = hu_min(start + CHUNK, judged->standard.end);
    for (int64_t first = start; first < end; first += HU_PIECE) {
        if (judged->marks)
            mark_piece(judged, first, &found);
        else if (found.marked[HU_OUTSIDE] == 0)
            pass_piece(judged, first, &found);
    }
    judged->tallies[worker] = found;
}

/* Adds the elements that the standard has limits for to `found`. */
static hu_status count_part(hu_marking *judged)
{
    hu_context *ctx = judged->audited.ctx;
    const int64_t tasks = hu_ceil_div(judged->standard.end - judged->standard.first, CHUNK);
    const int workers = hu_worker_count(ctx, tasks);
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)workers, sizeof *judged->tallies, &judged->tallies));
    hu_tally *total = &judged->found;
    for (int i = 0; i < workers; i++)
        judged->tallies[i].limit_used = total->limit_used;
    const hu_status status = hu_parallel(ctx, "auditing", workers, tasks, mark_chunk, judged);
    for (const hu_tally *part = judged->tallies; part < judged->tallies + workers; part++) {
        for (int mark = 0; mark < HU_MARKS; mark++)
            total->marked[mark] += part->marked[mark];
        total->specials += part->specials;
        total->limit_used = fmax(total->limit_used, part->limit_used);
        note_worst(total, part->worst, part->worst_rank, part->worst_limit);
    }
    hu_free(ctx, judged->tallies);
    return status;
}

hu_status hu_marking_count(hu_marking *judged)
{
    judged->found = (hu_tally){.worst = -1};
    const hu_status status = count_part(judged);
    judged->is_marked = true;
    return status;
}

static hu_status mark_all(hu_marking *judged)
{
    HU_TRY(hu_alloc_zeroed(judged->audited.ctx, (size_t)judged->count, 1, &judged->marks));
    return hu_marking_count(judged);
}

hu_status hu_marking_start(const hu_function_case *audited, hu_marking *judged)
{
    *judged = (hu_marking){*audited, hu_shape_elements(&audited->got->shape)};
    HU_TRY(hu_standard_new(&judged->audited, &(hu_manner){0}, &judged->standard));
    return mark_all(judged);
}

hu_status hu_marking_start_lightly(const hu_function_case *audited, hu_marking *judged)
{
    *judged = (hu_marking){*audited, hu_shape_elements(&audited->got->shape), .found.worst = -1};
    hu_standard *standard = &judged->standard;
    const int64_t room = hu_min((int64_t)audited->ctx->threads * PART_PER_THREAD, LARGEST_PART);
    HU_TRY(hu_standard_in_parts(&judged->audited, room, standard));
    while (standard->room > 0) {
        HU_TRY(hu_standard_take_part(standard));
        HU_TRY(count_part(judged));
        if (standard->end == standard->first || judged->found.marked[HU_OUTSIDE] > 0)
            HU_TRY(hu_standard_take_all(standard));
        else if (standard->end == judged->count)
            return HU_OK;
    }
    return mark_all(judged);
}

void hu_marking_free(hu_marking *judged)
{
    hu_standard_free(&judged->standard);
    hu_free(judged->audited.ctx, judged->marks);
}

void hu_marking_list_failures(const hu_marking *judged, uint8_t *restrict failing)
{
    for (int64_t i = 0; i < judged->count; i++)
        failing[i] |= fails(judged->marks[i]);
}

static int amended_mark(const hu_marking *judged, const hu_standard *standard,
                        const hu_format *arithmetic, int64_t index)
{
    const int before = judged->marks[index];
    /* The lower precision may explain an element without a one-pass variance. */
    if (before == HU_WITHIN_ONE_PASS && mark_by(standard, index, NULL) == HU_WITHIN)
        return HU_WITHIN;
    if (before != HU_OUTSIDE)
        return before;
    int mark = mark_by(standard, index, NULL);
    if (mark == HU_OUTSIDE && standard->output)
        mark = (int)hu_standing_of(standard, index, arithmetic);
    /* What only a lower precision takes to Inf or NaN has overflowed, as in a sum. */
    return !fails(mark) && has_left_the_range(judged, index) ? HU_OVERFLOWED : mark;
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
    const int64_t length = piece_length(judged, first);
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
    for (int64_t i = 0; (i = next_open(screenings, i, length)) < length; i++)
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
        if (judged->marks[i] == HU_OUTSIDE && !isfinite(value_at(imitation, i)) &&
            has_left_the_range(judged, i) && isfinite(value_at(audited->evaluated->reference, i))) {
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
        const double left = value_at(saturated, i);
        const double got = value_at(judged->audited.got, i);
        if (judged->marks[i] == HU_OUTSIDE && !isnan(left) && (got == left || isnan(got)) &&
            isfinite(value_at(judged->audited.evaluated->reference, i))) {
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

hu_evidence hu_marking_evidence(const hu_marking *judged)
{
    hu_evidence best = judged->standard.output ? HU_NO_NUMBERS : HU_WRONG_NUMBERS;
    for (int64_t i = 0; i < judged->count && best < HU_WRONG_NUMBERS; i++) {
        const double got = value_at(judged->audited.got, i);
        const hu_evidence own = !isfinite(got)                   ? HU_NO_NUMBERS
                                : got == 0                       ? HU_ONLY_ZEROS
                                : judged->marks[i] != HU_OUTSIDE ? HU_RIGHT_NUMBERS
                                                                 : HU_WRONG_NUMBERS;
        best = own > best ? own : best;
    }
    return best;
}

bool hu_marking_all_match(const hu_marking *judged, const hu_standard *standard,
                          const hu_format *through)
{
    for (int64_t first = 0; first < judged->count; first += HU_PIECE) {
        uint8_t screenings[HU_PIECE];
        if (through)
            hu_screen_piece_through(standard, first, through, screenings);
        else
            hu_screen_piece(standard, first, (hu_screen_limits){INFINITY}, screenings);
        const int64_t length = piece_length(judged, first);
        for (int64_t i = 0; (i = next_open(screenings, i, length)) < length; i++)
            if (judged->marks[first + i] < HU_TOOK_LIBERTY &&
                mark_by(standard, first + i, through) == HU_OUTSIDE)
                return false;
    }
    return true;
}

bool hu_marking_all_cut(const hu_marking *judged, const hu_standard *standard,
                        const hu_format *format)
{
    hu_standard cutting = *standard;
    cutting.leaving = HU_TOWARD_ZERO;
    return standard->output && hu_format_holds(standard->output, format) &&
           hu_marking_all_match(judged, &cutting, format);
}

hu_status hu_marking_match(const hu_marking *judged, const hu_manner *manner, hu_match *match)
{
    hu_standard standard;
    const hu_status status = hu_standard_new(&judged->audited, manner, &standard);
    *match = HU_NO_MATCH;
    if (status == HU_OK && standard.exists) {
        if (hu_marking_all_match(judged, &standard, NULL))
            *match = HU_MATCH;
        else if (standard.output && manner->inputs != &hu_tf32 &&
                 hu_marking_all_match(judged, &standard, manner->inputs))
            *match = HU_MATCH_WITH_OUTPUT;
        else if (hu_marking_all_cut(judged, &standard, manner->inputs))
            *match = HU_MATCH_WITH_CUT_OUTPUT;
    }
    hu_standard_free(&standard);
    return status;
}
