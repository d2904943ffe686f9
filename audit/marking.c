#include "audit/marking.h"

#include "audit/case.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/convert.h"

enum { CHUNK = 1 << 15, PART_PER_THREAD = 1 << 17, LARGEST_PART = 1 << 22 };

/* What the share of an element that fails is multiplied by, to rank it. */
#define FAILING_RANK 0x1p200

static bool is_special(const hu_marking *judged, int64_t index)
{
    const hu_tensor *got = judged->audited.got;
    return hu_dtype_format(got->dtype) &&
           !(isfinite(hu_real_at(got, index)) &&
             isfinite(hu_real_at(judged->audited.evaluated->reference, index)));
}

int hu_mark_by(const hu_standard *standard, int64_t index, const hu_format *through)
{
    const hu_standing standing = hu_standing_of(standard, index, through);
    const hu_meaning *meaning = &standard->meaning;
    if (standing != HU_OUTSIDE || !meaning->routine->admits)
        return (int)standing;
    if (standard->output && meaning->leeway == 0 &&
        fabs(hu_real_at(standard->centres, index)) < HU_WELL_IN_RANGE)
        return HU_OUTSIDE;
    const hu_liberty liberty =
        meaning->routine->admits(meaning, index, hu_bits_at(standard->audited->got, index));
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
                   mark == HU_OUTSIDE    ? INFINITY
                   : hu_mark_fails(mark) ? 0x1p100
                                         : 0x1p-100,
                   NAN);
        return;
    }
    const double centre = hu_real_at(standard->centres, index);
    const double limit = hu_standard_limit(standard, index, centre);
    const double rounding = standard->centres->dtype != standard->audited->got->dtype
                                ? hu_spacing_at(standard->output, centre) / 2
                                : 0;
    const double error = fabs(hu_real_at(judged->audited.got, index) - centre);
    const double share =
        error / (limit > 0 ? limit + rounding : hu_spacing_at(standard->output, centre));
    found->limit_used = fmax(found->limit_used, share);
    note_worst(found, index, hu_mark_fails(mark) ? share * FAILING_RANK : share,
               limit > 0 ? limit + rounding : NAN);
}

static bool differs(const hu_marking *judged, int64_t index)
{
    const hu_tensor *got = judged->audited.got;
    const hu_tensor *reference = judged->audited.evaluated->reference;
    if (hu_bits_at(got, index) == hu_bits_at(reference, index))
        return false;
    return !judged->standard.output ||
           !hu_same_real(hu_real_at(got, index), hu_real_at(reference, index));
}

/* The screen settles the elements that are no worse than an earlier one, as nearly all are.
 * Where no marks are kept, whatever is not HU_WITHIN counts as outside. */
static void mark_piece(const hu_marking *judged, int64_t first, hu_tally *found)
{
    const hu_standard *standard = &judged->standard;
    const int64_t length = hu_piece_length(judged, first);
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
    uint8_t *marks = judged->marks ? judged->marks + first : NULL;
    for (int i = 0; marks && counts.out > 0 && i < HU_PIECE; i++)
        marks[i] = screenings[i] == HU_SCREENED_OUT ? HU_OUTSIDE : HU_WITHIN;
    for (int64_t i = 0; (i = hu_next_open(screenings, i, length)) < length; i++) {
        if (!differs(judged, first + i))
            continue;
        if (marks && !judged->is_marked)
            marks[i] = (uint8_t)hu_mark_by(standard, first + i, NULL);
        if (marks || hu_standing_of(standard, first + i, NULL) == HU_WITHIN)
            weigh(judged, first + i, marks ? marks[i] : HU_WITHIN, found);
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
    for (int64_t first = start; first < end; first += HU_PIECE)
        if (judged->marks || found.marked[HU_OUTSIDE] == 0)
            mark_piece(judged, first, &found);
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
        failing[i] |= hu_mark_fails(judged->marks[i]);
}
