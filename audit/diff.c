#include "audit/diff.h"

#include <inttypes.h>

#include "audit/report.h"
#include "ops/slips.h"
#include "oracle/base/names.h"
#include "oracle/base/room.h"

typedef struct diff {
    hu_context *ctx;
    hu_text text;
    json_t *results;
    bool equal;
    hu_names in_first;
    hu_names in_second;
} diff;

static void describe_side(const hu_tensor *tensor, hu_text *text)
{
    if (tensor)
        hu_text_printf(text, "%s %s", hu_dtype_name(tensor->dtype),
                       hu_shape_text(&tensor->shape).text);
    else
        hu_text_printf(text, "nothing of that name");
}

static json_t *json_side(const hu_tensor *tensor)
{
    return !tensor ? json_null()
                   : json_pack("{s:s, s:o}", "dtype", hu_dtype_name(tensor->dtype), "shape",
                               hu_json_shape(&tensor->shape));
}

static json_t *describe_distances(const hu_tensor *first, const hu_tensor *second,
                                  const hu_comparison *found, hu_text *text)
{
    const int64_t different = found->elements - found->equal;
    json_t *worst = json_null();
    if (different == 0) {
        hu_text_printf(text, "all %" PRId64 " elements are equal", found->elements);
        if (found->identical < found->elements)
            hu_text_printf(text, ", %" PRId64 " of them but for a zero's sign or a NaN's bits",
                           found->elements - found->identical);
        hu_text_printf(text, "\n");
    } else {
        const size_t size = hu_dtype_size(first->dtype);
        const uint64_t a = hu_load_bits(first->data, size, found->worst);
        const uint64_t b = hu_load_bits(second->data, size, found->worst);
        hu_text_printf(text, "%" PRId64 " of %" PRId64 " elements differ (%s%%)\n", different,
                       found->elements, hu_percent_text(different, found->elements).text);
        hu_text_printf(text,
                       "  ULP distance    median %" PRId64 ", p99 %" PRId64 ", max %" PRId64 "\n",
                       found->p50, found->p99, found->max);
        if (found->nan_mismatches > 0)
            hu_text_printf(text, "  NaN mismatches  %" PRId64 "\n", found->nan_mismatches);
        hu_text_printf(text, "  worst element   %s is %s against %s\n",
                       hu_index_text(&first->shape, found->worst).text,
                       hu_value_text(first->dtype, a).text, hu_value_text(first->dtype, b).text);
        worst = json_pack("{s:o, s:o, s:o}", "index", hu_json_index(&first->shape, found->worst),
                          "first", hu_json_value(first->dtype, a), "second",
                          hu_json_value(first->dtype, b));
    }
    return json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}", "elements", (json_int_t)found->elements,
                     "different", (json_int_t)different, "identical", (json_int_t)found->identical,
                     "nan_mismatches", (json_int_t)found->nan_mismatches, "ulp", hu_json_ulp(found),
                     "worst", worst);
}

static hu_status measure(diff *out, hu_tensor *first, hu_tensor *second, bool *equal, json_t **json)
{
    hu_tensor *a = NULL;
    hu_tensor *b = NULL;
    hu_comparison found;
    hu_status status = hu_tensor_dense(out->ctx, first, &a);
    if (status == HU_OK)
        status = hu_tensor_dense(out->ctx, second, &b);
    if (status == HU_OK)
        status = hu_compare(out->ctx, a, b, &found);
    if (status == HU_OK) {
        *equal = found.equal == found.elements;
        *json = describe_distances(a, b, &found, &out->text);
    }
    hu_tensor_free(a);
    hu_tensor_free(b);
    return status;
}

static bool has_shape(hu_tensor *view, const void *shape)
{
    return hu_shape_equal(&view->shape, shape);
}

static void advise(const hu_tensor *first, const hu_tensor *second, hu_text *text)
{
    const bool same_shape = hu_shape_equal(&first->shape, &second->shape);
    const char *remedy = same_shape ? NULL : hu_shape_remedy(second, has_shape, &first->shape);
    if (remedy)
        hu_text_printf(text, "; for the second, %s", remedy);
    else if (same_shape)
        hu_text_printf(
            text, "; save both in one type, as in x.astype('%s')",
            hu_dtype_name(
                (hu_dtype_size(first->dtype) <= hu_dtype_size(second->dtype) ? first : second)
                    ->dtype));
}

static hu_status add_pair(diff *out, const char *name, hu_tensor *first, hu_tensor *second)
{
    if (*name) {
        hu_text_append_clean(&out->text, name);
        hu_text_printf(&out->text, ": ");
    }
    bool equal = false;
    json_t *distances;
    if (first && second && first->dtype == second->dtype &&
        hu_shape_equal(&first->shape, &second->shape)) {
        HU_TRY(measure(out, first, second, &equal, &distances));
    } else {
        describe_side(first, &out->text);
        hu_text_printf(&out->text, " against ");
        describe_side(second, &out->text);
        hu_text_printf(&out->text, ", so there is no ULP distance");
        if (first && second)
            advise(first, second, &out->text);
        hu_text_printf(&out->text, "\n");
        distances = json_object();
    }
    json_t *result =
        json_pack("{s:o, s:b, s:o, s:o}", "tensor", hu_json_string(out->ctx, name), "equal", equal,
                  "first", json_side(first), "second", json_side(second));
    out->results = hu_json_append(out->results, hu_json_merge(result, distances));
    out->equal &= equal;
    return HU_OK;
}

static hu_status index_tensors(hu_context *ctx, const hu_tensor_list *list, hu_names *names)
{
    for (size_t i = 0; i < list->count; i++)
        if (hu_names_find(names, list->items[i].name, strlen(list->items[i].name)) < 0)
            HU_TRY(hu_names_add(ctx, names, list->items[i].name, (int)i));
    return HU_OK;
}

static hu_status add_pairs(diff *out, const hu_tensor_list *first, const hu_tensor_list *second)
{
    if (first->count == 1 && second->count == 1)
        return add_pair(out, "", first->items->tensor, second->items->tensor);
    enum { COST_OF_A_TENSOR = 2048 }; /* in Jansson's memory */
    HU_TRY(hu_check_room(out->ctx, first->count + second->count, COST_OF_A_TENSOR));
    HU_TRY(index_tensors(out->ctx, first, &out->in_first));
    HU_TRY(index_tensors(out->ctx, second, &out->in_second));
    for (size_t i = 0; i < first->count; i++) {
        const hu_named_tensor *one = &first->items[i];
        const int other = hu_names_find(&out->in_second, one->name, strlen(one->name));
        HU_TRY(
            add_pair(out, one->name, one->tensor, other < 0 ? NULL : second->items[other].tensor));
    }
    for (size_t i = 0; i < second->count; i++) {
        const hu_named_tensor *one = &second->items[i];
        if (hu_names_find(&out->in_first, one->name, strlen(one->name)) < 0)
            HU_TRY(add_pair(out, one->name, NULL, one->tensor));
    }
    return HU_OK;
}

hu_status hu_report_diff(hu_context *ctx, const hu_tensor_list *first, const hu_tensor_list *second,
                         hu_report **report)
{
    diff out = {ctx, {.ctx = ctx}, json_array(), true};
    hu_status status = add_pairs(&out, first, second);
    if (status == HU_OK)
        status = out.text.status;
    if (status == HU_OK) {
        hu_text text = {.ctx = ctx};
        hu_text_printf(&text, "%s:%s%s", out.equal ? "equal" : "different",
                       json_array_size(out.results) > 1 ? "\n" : " ", hu_text_string(&out.text));
        status = hu_report_new(ctx, out.equal ? HU_EXACT : HU_WRONG, &text,
                               json_pack("{s:b, s:O}", "equal", out.equal, "results", out.results),
                               report);
    }
    hu_names_free(ctx, &out.in_first);
    hu_names_free(ctx, &out.in_second);
    json_decref(out.results);
    hu_text_free(&out.text);
    return status;
}
