/* What data.json says of the operator, and the tolerances that it gives ONNX's runner. */
#include <math.h>

#include "audit/report.h"
#include "golden/formats.h"
#include "io/onnx/schema.h"

static json_t *json_excerpt(hu_context *ctx, hu_excerpt excerpt)
{
    hu_text text = {.ctx = ctx};
    hu_text_printf(&text, "%.*s", (int)excerpt.size,
                   excerpt.size ? (const char *)excerpt.data : "");
    json_t *string = text.status == HU_OK ? hu_json_string(ctx, hu_text_string(&text)) : NULL;
    hu_text_free(&text);
    return string;
}

static json_t *json_number(uint64_t bits, bool is_float)
{
    if (!is_float)
        return json_integer((json_int_t)bits);
    const double value = hu_decode(&hu_float32, (uint32_t)bits);
    return isfinite(value) ? json_real(value) : hu_json_value(HU_FLOAT32, (uint32_t)bits);
}

static json_t *json_numbers(hu_excerpt attribute, bool are_floats)
{
    hu_repeats numbers = {attribute, are_floats ? HU_ATTRIBUTE_FLOATS : HU_ATTRIBUTE_INTS,
                          are_floats ? HU_FIXED32 : HU_VARINT};
    json_t *list = json_array();
    for (uint64_t bits; hu_next_repeat(&numbers, &bits);)
        list = hu_json_append(list, json_number(bits, are_floats));
    return list;
}

/* A tensor is left to the model, as null. */
static json_t *json_attribute(hu_context *ctx, hu_excerpt attribute)
{
    switch (hu_attribute_holding(attribute)) {
    case HU_HOLDS_FLOAT:
        return json_number(hu_find_field(attribute, HU_ATTRIBUTE_FLOAT).bits, true);
    case HU_HOLDS_INT:
        return json_number(hu_find_field(attribute, HU_ATTRIBUTE_INT).bits, false);
    case HU_HOLDS_STRING:
        return json_excerpt(ctx, hu_find_field(attribute, HU_ATTRIBUTE_STRING).bytes);
    case HU_HOLDS_FLOATS:
        return json_numbers(attribute, true);
    case HU_HOLDS_INTS:
        return json_numbers(attribute, false);
    default:
        return json_null();
    }
}

json_t *hu_describe_graph(const hu_graph *graph)
{
    if (graph->node_count != 1)
        return json_pack("{s:s, s:i, s:{}}", "operator", "model", "opset", graph->opset,
                         "attributes");
    json_t *attributes = json_object();
    hu_excerpt rest = graph->nodes->encoded;
    for (hu_field field; hu_next_numbered(&rest, HU_NODE_ATTRIBUTE, &field);) {
        json_t *name =
            json_excerpt(graph->ctx, hu_find_field(field.bytes, HU_ATTRIBUTE_NAME).bytes);
        attributes = hu_json_merge(attributes, json_pack("{s:o}", json_string_value(name),
                                                         json_attribute(graph->ctx, field.bytes)));
        json_decref(name);
    }
    return json_pack("{s:o, s:i, s:o}", "operator", hu_json_string(graph->ctx, graph->nodes->type),
                     "opset", graph->opset, "attributes", attributes);
}

/* The runner asks for |got - expected| <= atol + rtol * |expected|, with one pair for all outputs.
 */
typedef struct tolerances {
    double rtol;
    double atol;
    double slack; /* how loose they are: the sum of the elements' binary exponents */
} tolerances;

static bool has_float_range(const hu_answer *answer)
{
    return !answer->reading && answer->limits && hu_dtype_format(answer->expected->dtype);
}

static double size_at(const hu_answer *answer, int64_t index)
{
    return fabs(hu_load_real(answer->expected->data, answer->expected->dtype, index));
}

/* NumPy does the runner's arithmetic in the output's own type, which the margins cover. */
static tolerances tolerances_with(const hu_answers *answers, double rtol)
{
    tolerances found = {rtol};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t k = 0; k < answers->count; k++) {
            const hu_answer *answer = &answers->items[k];
            if (!has_float_range(answer))
                continue;
            const hu_format *format = hu_dtype_format(answer->expected->dtype);
            const double margin = 1 + 8 * hu_unit_roundoff(format);
            const double tiny = hu_smallest_value(format);
            for (int64_t i = 0, count = hu_answer_elements(answer); i < count; i++) {
                const double width = hu_answer_width(answer, i);
                if (pass == 0 && width > 0)
                    found.atol =
                        fmax(found.atol, width * margin + tiny - rtol * size_at(answer, i));
                else if (pass == 1 && !isnan(width))
                    found.slack +=
                        ilogb(fmin(found.atol + rtol * size_at(answer, i) + tiny, 1e308));
            }
        }
    }
    return found;
}

/* Whether the limits admit something that no tolerance can: another reading or integer, or another
 * Inf or NaN than the expected one. */
static bool escapes_tolerances(const hu_answer *answer)
{
    if (!has_float_range(answer))
        return answer->reading || answer->limits;
    const hu_tensor *limits = answer->limits;
    for (int64_t i = 0, count = hu_answer_elements(answer); i < count; i++) {
        const double low = hu_load_real(limits->data, limits->dtype, i);
        const double high = hu_load_real(limits->data, limits->dtype, count + i);
        if (isnan(hu_answer_width(answer, i)) && !isnan(low) &&
            (low != high || isnan(size_at(answer, i))))
            return true;
    }
    return false;
}

json_t *hu_describe_tolerances(const hu_answers *answers)
{
    enum { TRIED = 16 };
    double roundoff = 0;
    bool suffice = true;
    for (size_t k = 0; k < answers->count; k++) {
        const hu_answer *answer = &answers->items[k];
        suffice &= !escapes_tolerances(answer);
        if (has_float_range(answer))
            roundoff = fmax(roundoff, hu_unit_roundoff(hu_dtype_format(answer->expected->dtype)));
    }
    tolerances best = tolerances_with(answers, 0);
    for (int shift = 1; shift <= TRIED && ldexp(roundoff, shift) <= 0x1p-4; shift++) {
        const tolerances other = tolerances_with(answers, ldexp(roundoff, shift) * 1.125);
        best = other.slack < best.slack ? other : best;
    }
    json_t *keys = json_pack("{s:f, s:f}", "rtol", hu_round_limit_up(best.rtol), "atol",
                             hu_round_limit_up(best.atol));
    return suffice ? keys : hu_json_merge(keys, json_pack("{s:b}", "tolerances_suffice", false));
}
