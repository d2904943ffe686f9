#include "audit/required.h"

#include <inttypes.h>

#include "ops/ordered.h"
#include "oracle/base/integers.h"

/* Widens the box from `low` to `high` to hold an element. */
static void enclose(const hu_shape *shape, int64_t index, int64_t *low, int64_t *high)
{
    int64_t place[HU_MAX_RANK];
    hu_unravel(shape, index, place);
    for (int axis = 0; axis < shape->rank; axis++) {
        low[axis] = hu_min(low[axis], place[axis]);
        high[axis] = hu_max(high[axis], place[axis]);
    }
}

static hu_status count_differences(hu_context *ctx, const hu_tensor *wanted, const hu_tensor *got,
                                   bool counts_signs, hu_required *found)
{
    enum { CHUNK = 1024 };
    const size_t size = hu_dtype_size(got->dtype);
    const int64_t total = hu_shape_elements(&got->shape);
    for (int64_t first = 0; first < total; first += CHUNK) {
        const int64_t count = hu_min(CHUNK, total - first);
        int64_t distances[CHUNK];
        HU_TRY(hu_check_cancelled(ctx));
        hu_ulp_distances(wanted, got, first, count, distances);
        for (int64_t i = first; i < first + count; i++) {
            const uint64_t ours = hu_load_bits(wanted->data, size, i);
            const uint64_t theirs = hu_load_bits(got->data, size, i);
            const int64_t distance = distances[i - first];
            if (ours == theirs || (distance == 0 && hu_load_real(got->data, got->dtype, i) != 0))
                continue;
            if (distance == 0 && !counts_signs) {
                found->zeros_of_other_sign++;
                continue;
            }
            if (found->different++ == 0) {
                found->first = (hu_worst){i, theirs, ours};
                hu_unravel(&got->shape, i, found->low);
            }
            enclose(&got->shape, i, found->low, found->high);
            found->ulp = hu_max(found->ulp, distance);
        }
    }
    return HU_OK;
}

hu_status hu_compare_with_order(hu_context *ctx, const char *order, const hu_tensor *wanted,
                                hu_tensor *got, bool counts_signs, hu_result *result)
{
    result->required = (hu_required){order, .was_compared = true};
    hu_tensor *dense;
    HU_TRY(hu_tensor_dense(ctx, got, &dense));
    const hu_status status = count_differences(ctx, wanted, dense, counts_signs, &result->required);
    hu_tensor_free(dense);
    return status;
}

/* What was found against the result, or guessed of its order, yields to the order itself. */
static void drop_causes(hu_result *result)
{
    int kept = 0;
    for (int i = 0; i < result->cause_count; i++)
        if (!result->causes[i].fails && result->causes[i].id != HU_CAUSE_ORDER)
            result->causes[kept++] = result->causes[i];
    result->cause_count = kept;
    result->has_unnamed_fault = false;
}

void hu_decide_by_order(hu_result *result)
{
    const hu_required *found = &result->required;
    const int64_t total = result->comparison.elements;
    const bool is_exact = result->verdict == HU_EXACT;
    if (found->different == 0) {
        drop_causes(result);
        hu_result_decide(result, is_exact ? HU_EXACT : HU_ROUNDING, true,
                         "%shas the bits of the order '%.200s' on all %" PRId64 " elements%s",
                         is_exact ? "is correctly rounded, and " : "", found->order, total,
                         found->zeros_of_other_sign > 0 ? ", but for the sign of a zero" : "");
    } else if (result->verdict < HU_IMPRECISE) {
        hu_result_decide(result, HU_WRONG, true,
                         "%s, but differs from the order '%.200s' on %" PRId64 " of %" PRId64
                         " elements, first at %s",
                         is_exact ? "is correctly rounded" : "is within rounding", found->order,
                         found->different, total,
                         hu_index_text(&result->shape, found->first.index).text);
    }
}

hu_status hu_require_order(hu_context *ctx, const hu_evaluated *evaluated,
                           const hu_chosen_order *chosen, hu_tensor *got,
                           const hu_declaration *declaration, hu_result *result)
{
    hu_tensor *wanted;
    HU_TRY(
        hu_evaluate_in_order(ctx, evaluated->meaning, chosen, declaration->accumulator, &wanted));
    hu_status status = HU_OK;
    result->required.order = chosen->label;
    if (hu_shape_equal(&wanted->shape, &got->shape))
        status = hu_compare_with_order(ctx, chosen->label, wanted, got, false, result);
    else if (result->verdict < HU_IMPRECISE)
        hu_result_decide(
            result, HU_WRONG, true, "has the shape %s, but the order '%.200s' gives %s",
            hu_shape_text(&got->shape).text, chosen->label, hu_shape_text(&wanted->shape).text);
    hu_tensor_free(wanted);
    if (status == HU_OK && result->required.was_compared)
        hu_decide_by_order(result);
    return status;
}

/* As NumPy slices it. */
static void render_box(const hu_result *result, hu_text *text)
{
    const hu_required *found = &result->required;
    for (int axis = 0; axis < result->shape.rank; axis++) {
        hu_text_printf(text, "%s%" PRId64, axis == 0 ? "[" : ",", found->low[axis]);
        if (found->high[axis] > found->low[axis])
            hu_text_printf(text, ":%" PRId64, found->high[axis] + 1);
    }
    hu_text_printf(text, "]");
}

void hu_render_required(const hu_result *result, hu_text *text)
{
    const hu_required *found = &result->required;
    hu_text_append_clean(text, found->order);
    if (found->different == 0) {
        hu_text_printf(text, ": no element differs");
        return;
    }
    hu_text_printf(text, ": %" PRId64 " element%s by up to %" PRId64 " ULP", found->different,
                   found->different == 1 ? " differs" : "s differ", found->ulp);
    if (found->different > 1) {
        hu_text_printf(text, ", all within ");
        render_box(result, text);
    }
    hu_text_printf(text, "; %s is %s, and the order gives %s",
                   hu_index_text(&result->shape, found->first.index).text,
                   hu_value_text(result->dtype, found->first.got).text,
                   hu_value_text(result->dtype, found->first.reference).text);
}

json_t *hu_json_required(hu_context *ctx, const hu_result *result)
{
    const hu_required *found = &result->required;
    json_t *object =
        json_pack("{s:o, s:n, s:n, s:n, s:n, s:n}", "order", hu_json_string(ctx, found->order),
                  "different", "zeros_of_other_sign", "ulp", "first", "within");
    if (found->was_compared)
        object = hu_json_merge(
            object, json_pack("{s:I, s:I, s:{s:I}}", "different", (json_int_t)found->different,
                              "zeros_of_other_sign", (json_int_t)found->zeros_of_other_sign, "ulp",
                              "max", (json_int_t)found->ulp));
    if (found->different == 0)
        return object;
    const int rank = result->shape.rank;
    return hu_json_merge(object, json_pack("{s:{s:o, s:o, s:o}, s:[o, o]}", "first", "index",
                                           hu_json_index(&result->shape, found->first.index), "got",
                                           hu_json_value(result->dtype, found->first.got), "order",
                                           hu_json_value(result->dtype, found->first.reference),
                                           "within", hu_json_integers(rank, found->low),
                                           hu_json_integers(rank, found->high)));
}
