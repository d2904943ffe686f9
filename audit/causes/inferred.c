#include "audit/causes/inferred.h"

#include <inttypes.h>
#include <math.h>

#include "audit/causes/places.h"
#include "oracle/base/integers.h"
#include "oracle/base/random.h"

/* Of a region: one in a hundred, and one in a million. */
#define LEAST_SURPRISE 4.6
#define CERTAIN_SURPRISE 13.8

int hu_pick_failing(const hu_suspect *suspect, int most, int64_t *indices)
{
    const hu_result *result = suspect->result;
    const int64_t elements = result->comparison.elements;
    const int64_t pool = result->outside_bound > 0 ? result->outside_bound : elements;
    const int count = (int)hu_min(most, pool);
    hu_random random = {0};
    int64_t index = -1;
    int64_t passed = -1;
    for (int i = 0; i < count; i++) {
        const int64_t first = pool * i / count;
        const int64_t share = pool * (i + 1) / count - first;
        const int64_t wanted = first + (int64_t)hu_random_below(&random, (uint64_t)share);
        while (pool < elements && passed < wanted && index + 1 < elements)
            passed += result->failing[++index];
        indices[i] = pool < elements ? index : wanted;
    }
    return count;
}

hu_status hu_try_sum(const hu_suspect *suspect, const hu_sum *sum, hu_result *trial)
{
    hu_meaning meaning = *suspect->evaluated->meaning;
    meaning.sum = *sum;
    meaning.other_readings = 0;
    hu_tensor *reference;
    hu_tier_counts unused = {{0}};
    HU_TRY(hu_evaluate_dense(suspect->ctx, &meaning, &reference, &unused));
    const hu_evaluated other = {suspect->evaluated->node, &meaning, reference};
    const hu_status status =
        hu_judge(suspect->ctx, &other, suspect->got, suspect->declaration, trial);
    hu_tensor_free(reference);
    return status;
}

double hu_last_bit(double x)
{
    const hu_parts parts = hu_split_double(x);
    return ldexp((double)(parts.significand & -parts.significand), parts.exponent);
}

hu_status hu_name_inferred(const hu_suspect *suspect, hu_cause_id id, double explains,
                           bool is_tentative, hu_text *text)
{
    hu_result *result = suspect->result;
    const hu_status status = text->status;
    const int place = result->cause_count;
    hu_result_add_cause(result, id, explains, "%s", hu_text_string(text));
    if (place < result->cause_count)
        result->causes[place].is_tentative = is_tentative;
    hu_text_free(text);
    if (explains < 1)
        return status;
    result->has_unnamed_fault = false;
    if (result->is_sum && result->outside_bound > 0)
        hu_result_decide(
            result, HU_WRONG, true,
            "has %" PRId64 " of %" PRId64 " elements further off than %.50s can be in any order",
            result->outside_bound, result->comparison.elements, hu_arithmetic_text(result).text);
    else if (result->is_sum)
        hu_result_decide(result, HU_WRONG, false, "is further off than %.50s would be",
                         hu_arithmetic_text(result).text);
    return status;
}

/* A region says where the fault is and not what it is, so it explains nothing. */
static hu_status name_region(const hu_suspect *suspect)
{
    hu_result *result = suspect->result;
    hu_places places;
    HU_TRY(hu_find_places(suspect->ctx, suspect->evaluated->meaning, result->failing, &places));
    const bool is_tentative = places.surprise < CERTAIN_SURPRISE;
    if (!places.text[0] || places.marked < 2 || places.surprise < LEAST_SURPRISE ||
        (is_tentative && result->cause_count > 0))
        return HU_OK;
    hu_text text = {.ctx = suspect->ctx};
    if (places.marked == places.size)
        hu_text_printf(&text, "the elements in %s fail, and no others", places.text);
    else
        hu_text_printf(&text,
                       "all that fails is in %s: %" PRId64 " of the %" PRId64 " elements there",
                       places.text, places.marked, places.size);
    hu_text_printf(&text, "%s", is_tentative ? ", though that may be chance" : "");
    return hu_name_inferred(suspect, HU_CAUSE_REGION, 0, is_tentative, &text);
}

/* Whether a cause that was run accounts for all that fails. */
static bool is_explained(const hu_result *result)
{
    for (int i = 0; i < result->cause_count; i++)
        if (result->causes[i].fails && result->causes[i].explains == 1 &&
            !result->causes[i].is_resemblance)
            return !result->has_unnamed_fault;
    return false;
}

hu_status hu_infer_faults(const hu_suspect *suspect)
{
    const hu_result *result = suspect->result;
    /* A convention says why a move is wrong, and this which elements that comes to. */
    if (suspect->evaluated->meaning->kind == HU_KIND_MOVE)
        HU_TRY(hu_infer_source(suspect));
    if (!hu_result_was_compared(result))
        return HU_OK;
    if (result->is_sum && !is_explained(result))
        HU_TRY(hu_infer_divisors(suspect));
    if (result->is_sum && !is_explained(result))
        HU_TRY(hu_infer_missing_terms(suspect));
    return !is_explained(result) && result->outside_bound > 0 ? name_region(suspect) : HU_OK;
}
