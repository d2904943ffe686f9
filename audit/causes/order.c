#include "audit/causes/order.h"

#include <inttypes.h>

#include "audit/causes/order_search.h"
#include "audit/report.h"
#include "oracle/base/memory.h"
#include "oracle/base/random.h"
#include "oracle/base/room.h"

enum { MOST_TERMS = 1 << 18, BYTES_PER_TERM = 1024 };
enum { LEAST_SAMPLE = 64, MOST_SAMPLE = 1 << 14, SAMPLED_TERMS = 1 << 17, SAMPLED_SHARE = 4096 };

/* Enough of them to judge an order that matches only some. */
enum { AMPLE_TELLING = 32 };

static int64_t sample_size(const hu_sum *sum)
{
    const int64_t outputs = hu_sum_outputs(sum);
    const int64_t cheap = SAMPLED_TERMS / hu_sum_terms(sum) + outputs / SAMPLED_SHARE;
    return hu_min(hu_clamp(cheap, LEAST_SAMPLE, MOST_SAMPLE), outputs);
}

static void swap(int64_t *elements, int64_t i, int64_t j)
{
    const int64_t kept = elements[i];
    elements[i] = elements[j];
    elements[j] = kept;
}

/* Sets `count` elements, one from each of as many equal stretches of the tensor, and shuffles them.
 * The last element, where tiles are cut short, is among them. */
static void spread(int64_t outputs, int64_t count, int64_t *elements)
{
    hu_random random = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t first = i * outputs / count;
        const int64_t length = (i + 1) * outputs / count - first;
        elements[i] = i + 1 == count ? outputs - 1
                                     : first + (int64_t)hu_random_below(&random, (uint64_t)length);
        swap(elements, i, (int64_t)hu_random_below(&random, (uint64_t)i + 1));
    }
}

/* Moves a sampled element to a telling one of its stretch, if there is any. */
static bool move_to_telling(const hu_order_search *search, int64_t *element)
{
    const int64_t outputs = hu_sum_outputs(search->audited->sum);
    const int64_t stretch = ((*element + 1) * search->count - 1) / outputs;
    const int64_t end = (stretch + 1) * outputs / search->count;
    for (int64_t index = stretch * outputs / search->count; index < end; index++) {
        if (hu_is_telling(search->audited, index)) {
            *element = index;
            return true;
        }
    }
    return false;
}

/* Returns how many are telling. Where those are rare, as with 16-bit outputs, it seeks them out. */
static int64_t draw_sample(hu_order_search *search)
{
    spread(hu_sum_outputs(search->audited->sum), search->count, search->elements);
    int64_t telling = 0;
    for (int64_t i = 0; i < search->count; i++)
        if (hu_is_telling(search->audited, search->elements[i]))
            swap(search->elements, i, telling++);
    for (int64_t i = telling; i < search->count && telling < AMPLE_TELLING; i++)
        if (move_to_telling(search, &search->elements[i]))
            swap(search->elements, i, telling++);
    return telling;
}

/* An order says something of a failing result only if it gives the worst element too. */
static void put_first(hu_order_search *search, int64_t index)
{
    int64_t place = 0;
    while (place + 1 < search->count && search->elements[place] != index)
        place++;
    search->elements[place] = index;
    swap(search->elements, 0, place);
}

/* A float64 sum of narrower terms is correctly rounded but for rare ties and deep cancellation. */
static bool may_be_float64(const hu_sum_case *audited, const hu_result *result)
{
    const double rounded = (double)result->correctly_rounded / (double)result->comparison.elements;
    return audited->declared.accumulator == &hu_float32 &&
           (result->scaled.rms < 0x1p-12 || (rounded > 0.99 && result->dtype == HU_FLOAT32));
}

static void append_names(const hu_order_match *match, int first, int end, hu_text *text)
{
    enum { NAMED = 3 };
    const int shown = (int)hu_min(end, first + NAMED);
    for (int i = first; i < shown; i++)
        hu_text_printf(text, "%s%s",
                       i == first     ? ""
                       : i + 1 == end ? " and "
                                      : ", ",
                       hu_name_of_order(&match->orders[i]).text);
    if (shown < end)
        hu_text_printf(text, " and %d more", end - shown);
}

static void append_count(const hu_order_match *match, int64_t elements, hu_text *text)
{
    if (match->matched < match->compared)
        hu_text_printf(text, "%" PRId64 " of ", match->matched);
    if (elements == 1)
        hu_text_printf(text, "the one element");
    else
        hu_text_printf(text, "%s %" PRId64 " elements",
                       match->matched < match->compared ? "the" : "all", match->compared);
    if (match->compared < elements)
        hu_text_printf(text, " compared (of %" PRId64 ")", elements);
}

/* `rest` is the match on the elements that `match` misses. */
static void describe(const hu_order_match *match, const hu_order_match *rest, int64_t elements,
                     hu_text *text)
{
    append_names(match, 0, match->distinct, text);
    hu_text_printf(text, " give%s the same bits on ", match->distinct == 1 ? "s" : "");
    append_count(match, elements, text);
    if (rest->fitting > 0)
        hu_text_printf(text, ", and %s on the others", hu_name_of_order(rest->orders).text);
    else if (match->matched < match->compared)
        hu_text_printf(text,
                       ", so it is the order of a part of them, or close to the order of all");
    if (match->distinct > 1) {
        hu_text_printf(text, "; this data cannot tell them apart");
        return;
    }
    if (match->telling < HU_CONVINCING)
        hu_text_printf(text, ", which may be chance, with only %" PRId64 " not correctly rounded",
                       match->telling);
    hu_text_printf(text, ". It adds up ");
    hu_describe_order(match->orders, text);
    if (match->fitting > 1) {
        hu_text_printf(text, ". At this length it is the same as ");
        append_names(match, 1, match->fitting, text);
    }
}

/* An order that misses some elements stands if another gives all those, or if it misses few. */
static hu_status weigh_partial(hu_order_search *search, hu_order_match *match, hu_order_match *rest)
{
    HU_TRY(hu_keep_missed(search, match));
    search->needs_all = true;
    if (search->count >= HU_CONVINCING)
        HU_TRY(hu_search_orders(search, rest));
    if (rest->compared < search->count)
        *rest = (hu_order_match){0};
    if (match->telling_matched < HU_CONVINCING ||
        (rest->fitting == 0 && 4 * match->telling_matched < 3 * match->telling))
        *match = (hu_order_match){0};
    return HU_OK;
}

static hu_status find(hu_order_search *search, hu_catalogue *catalogue, hu_result *result)
{
    const hu_sum_case *audited = search->audited;
    hu_context *ctx = audited->ctx;
    HU_TRY(hu_alloc(ctx, (size_t)search->count, sizeof *search->elements, &search->elements));
    const int64_t telling = draw_sample(search);
    if (telling == 0)
        return HU_OK;
    const bool fails = result->verdict >= HU_IMPRECISE;
    search->needs_all = fails || telling < AMPLE_TELLING;
    if (fails && result->worst.index >= 0)
        put_first(search, result->worst.index);
    const hu_named_order own = {{0}};
    HU_TRY(hu_list_orders(ctx, audited->sum, own, audited->declared.accumulator, catalogue));
    if (may_be_float64(audited, result))
        HU_TRY(hu_list_orders(ctx, audited->sum, hu_order_with(own, HU_ORDER_FLOAT64, 0),
                              audited->declared.accumulator, catalogue));

    hu_order_match *match = &result->order;
    hu_order_match rest = {0};
    HU_TRY(hu_search_orders(search, match));
    if (match->matched < match->compared)
        HU_TRY(weigh_partial(search, match, &rest));
    if (match->fitting == 0)
        return HU_OK;
    hu_text text = {.ctx = ctx};
    describe(match, &rest, result->comparison.elements, &text);
    hu_result_add_cause(result, HU_CAUSE_ORDER, (double)match->matched / (double)match->compared,
                        "%s", hu_text_string(&text));
    result->causes[result->cause_count - 1].is_tentative = !hu_order_is_certain(match);
    const hu_status status = text.status;
    hu_text_free(&text);
    return status;
}

hu_status hu_explain_order(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                           const hu_declaration *declaration, hu_result *result)
{
    const hu_sum *sum = &evaluated->meaning->sum;
    const int64_t terms = hu_sum_terms(sum);
    /* A verdict is not to be lost for want of the memory to name its order. */
    if (result->cause_count == HU_MOST_CAUSES || !hu_sum_is_plain(sum) || terms == 0 ||
        terms > MOST_TERMS || !hu_has_room(ctx, (size_t)terms + 1024, BYTES_PER_TERM))
        return HU_OK;
    const hu_sum_case audited = hu_sum_case_of(ctx, evaluated, got, declaration);
    hu_catalogue catalogue = {0};
    hu_order_search search = {&audited, &catalogue, .count = sample_size(sum)};
    const hu_status status = find(&search, &catalogue, result);
    hu_free(ctx, search.elements);
    hu_free(ctx, catalogue.items);
    return status;
}

json_t *hu_json_order(const hu_order_match *match)
{
    json_t *names = json_array();
    for (int i = 0; i < hu_min(match->fitting, HU_LISTED_ORDERS); i++)
        names = hu_json_append(names, json_string(hu_name_of_order(&match->orders[i]).text));
    const hu_order_name name = hu_name_of_order(match->orders);
    return json_pack("{s:s?, s:o, s:I}", "order", match->distinct == 1 ? name.text : NULL, "orders",
                     names, "compared", (json_int_t)match->compared);
}
