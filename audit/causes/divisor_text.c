#include <inttypes.h>

#include "audit/causes/divisor.h"
#include "audit/causes/places.h"
#include "oracle/terms.h"

enum { MOST_CLAUSES = 3 };

static void render_numbers(const hu_divisor_list *list, hu_text *text)
{
    if (list->has_more)
        hu_text_printf(text, "numbers from %d to %d", list->least, list->most);
    for (int i = 0; i < list->count && !list->has_more; i++)
        hu_text_printf(text, "%s%d",
                       i == 0                ? ""
                       : i + 1 < list->count ? ", "
                                             : " or ",
                       list->items[i]);
}

/* The outputs that were divided by one number, or for 0 by any that is wrong. */
typedef struct clause {
    hu_divisor_list used;
    hu_divisor_list right;
    hu_places places;
} clause;

static hu_status find_clause(const hu_divisor_inquiry *work, int32_t divisor, clause *found)
{
    *found = (clause){{0}};
    for (int64_t i = 0; i < work->count; i++) {
        work->marks[i] = work->used[i] && (!divisor || work->used[i] == divisor);
        if (work->marks[i]) {
            hu_list_divisor(&found->used, work->used[i]);
            hu_list_divisor(&found->right, work->quotients[i].right);
        }
    }
    return hu_find_places(work->audited.ctx, work->suspect->evaluated->meaning, work->marks,
                          &found->places);
}

static void render_clause(const hu_divisor_inquiry *work, const clause *said, bool is_first,
                          hu_text *text)
{
    const hu_places *places = &said->places;
    if (places->marked == work->count)
        hu_text_printf(text, "%s was divided", work->count > 1 ? "every output" : "the output");
    else if (places->marked == places->size)
        hu_text_printf(text, is_first ? "the outputs in %s were divided" : ", and those in %s",
                       places->text);
    else
        hu_text_printf(text, "%" PRId64 " of the %" PRId64 " outputs%s%s %s divided",
                       places->marked, places->size, places->text[0] ? " in " : "", places->text,
                       places->marked > 1 ? "were" : "was");
    hu_text_printf(text, " by ");
    render_numbers(&said->used, text);
}

/* One clause for each divisor, where there are few and each has a region to itself. */
static hu_status render_divisors(const hu_divisor_inquiry *work, hu_text *text)
{
    clause all;
    clause each[MOST_CLAUSES];
    HU_TRY(find_clause(work, 0, &all));
    bool splits = all.used.count > 1 && all.used.count <= MOST_CLAUSES && all.right.count == 1;
    for (int i = 0; i < all.used.count && splits; i++) {
        HU_TRY(find_clause(work, all.used.items[i], &each[i]));
        splits = each[i].places.marked == each[i].places.size;
    }
    for (int i = 0; i < (splits ? all.used.count : 1); i++)
        render_clause(work, splits ? &each[i] : &all, i == 0, text);
    hu_text_printf(text, ", not by ");
    render_numbers(&all.right, text);
    return HU_OK;
}

static int64_t real_elements(const hu_sum *sum, int64_t output)
{
    const hu_element element = hu_element_at(sum, output);
    int64_t count = 1;
    for (int w = 0; w < sum->window_count; w++) {
        hu_sum_window unpadded = sum->windows[w];
        unpadded.counted_begin = 0;
        unpadded.counted_end = unpadded.length;
        count *= hu_counted_taps(sum, &unpadded, element.positions[w]);
    }
    return count;
}

/* Says what the divisors count, where that is plain. */
static void render_reading(const hu_divisor_inquiry *work, hu_text *text)
{
    const hu_sum *sum = work->audited.sum;
    int64_t inner;
    const int64_t positions = hu_window_positions(sum, &inner);
    bool counts_real = sum->window_count > 0;
    bool counts_all = true;
    for (int64_t p = 0; p < positions; p++)
        work->spans[p].low = 0;
    for (int64_t i = 0; i < work->count && (counts_real || counts_all); i++) {
        if (!work->used[i])
            continue;
        double *real = &work->spans[i / inner % positions].low;
        *real = *real == 0 && counts_real ? (double)real_elements(sum, i) : *real;
        counts_real &= work->used[i] == *real;
        counts_all &= work->used[i] == hu_sum_terms(sum);
    }
    if (counts_all)
        hu_text_printf(text, ": that counts %s",
                       sum->window_count > 0 ? "the whole window" : "the terms, as a mean does");
    else if (counts_real)
        hu_text_printf(text, ": that counts only their real elements, and no padding");
    else if (!sum->divide_by_taps && work->common == sum->divisor - 1)
        hu_text_printf(text, ": that is n - 1 for n");
}

hu_status hu_render_divisors(const hu_divisor_inquiry *work, hu_text *text)
{
    HU_TRY(render_divisors(work, text));
    render_reading(work, text);
    return HU_OK;
}
