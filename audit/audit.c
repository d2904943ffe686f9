#include "audit/audit.h"

#include <inttypes.h>
#include <math.h>

#include "audit/causes/explain.h"
#include "audit/function_audit.h"
#include "audit/liberties.h"
#include "audit/sum_audit.h"
#include "oracle/base/memory.h"
#include "oracle/strided.h"

/* Whether the format holds every float input. */
static bool holds_inputs(const hu_format *format, const hu_evaluated *evaluated)
{
    const hu_call *call = &evaluated->meaning->call;
    for (int i = 0; i < call->input_count; i++) {
        const hu_format *own = call->inputs[i] ? hu_dtype_format(call->inputs[i]->dtype) : NULL;
        if (own && !hu_format_holds(format, own))
            return false;
    }
    return true;
}

/* The tensors' own precision, with 16-bit types accumulating in float32, unless declared lower. */
static hu_arithmetic declared_arithmetic(const hu_evaluated *evaluated,
                                         const hu_declaration *declaration)
{
    const hu_format *precision = declaration->precision;
    bool all_float64 = !precision || precision == &hu_float64;
    const hu_call *call = &evaluated->meaning->call;
    for (int i = 0; i < call->input_count; i++)
        all_float64 &= !call->inputs[i] || !hu_dtype_format(call->inputs[i]->dtype) ||
                       call->inputs[i]->dtype == HU_FLOAT64;
    hu_arithmetic arithmetic = {.accumulator = declaration->accumulator,
                                .output = hu_dtype_format(evaluated->reference->dtype)};
    if (!arithmetic.accumulator)
        arithmetic.accumulator = all_float64 ? &hu_float64 : &hu_float32;

    if (precision &&
        !(holds_inputs(precision, evaluated) && hu_format_holds(precision, arithmetic.output)))
        arithmetic.inputs = precision;
    /* A kernel cannot multiply values that are wider than its accumulator. */
    if (!holds_inputs(arithmetic.accumulator, evaluated) &&
        (!arithmetic.inputs || hu_format_holds(arithmetic.inputs, arithmetic.accumulator)))
        arithmetic.inputs = arithmetic.accumulator;
    return arithmetic;
}

hu_sum_case hu_sum_case_of(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                           const hu_declaration *declaration)
{
    return (hu_sum_case){.ctx = ctx,
                         .sum = &evaluated->meaning->sum,
                         .inputs = evaluated->meaning->call.inputs,
                         .input_count = evaluated->meaning->call.input_count,
                         .reference = evaluated->reference,
                         .got = got,
                         .declared = declared_arithmetic(evaluated, declaration)};
}

static hu_status judge_sum(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                           const hu_declaration *declaration, hu_result *result)
{
    hu_sum_case audited = hu_sum_case_of(ctx, evaluated, got, declaration);
    audited.failing = result->failing;
    const hu_arithmetic *declared = &audited.declared;
    const bool narrow_output = !hu_format_holds(declared->output, declared->accumulator);
    result->is_sum = true;
    result->precision = (declared->inputs ? declared->inputs
                         : narrow_output  ? declared->output
                                          : declared->accumulator)
                            ->name;
    result->accumulator = declared->accumulator->name;
    if (result->comparison.elements == 0)
        return HU_OK;
    return hu_audit_sum(&audited, result);
}

HU_SPECIALISED void list_differences(size_t size, const void *reference, const void *got,
                                     int64_t count, uint8_t *restrict differs)
{
    for (int64_t i = 0; i < count; i++)
        differs[i] = hu_load_bits(got, size, i) != hu_load_bits(reference, size, i);
}

/* Takes the elements that differ to the routine, which may know of a liberty. Asking is slow, so
 * once the result is plainly wrong, the rest of them count as failing. */
static void count_admitted(const hu_evaluated *evaluated, const hu_tensor *got, hu_result *result)
{
    const hu_meaning *meaning = evaluated->meaning;
    const size_t size = hu_dtype_size(got->dtype);
    enum { MOST_REFUSALS = 1024 };
    int64_t taken[HU_LIBERTIES] = {0};
    for (int64_t i = 0; i < result->comparison.elements && taken[HU_NO_LIBERTY] < MOST_REFUSALS;
         i++) {
        const uint64_t bits = hu_load_bits(got->data, size, i);
        if (bits == hu_load_bits(evaluated->reference->data, size, i))
            continue;
        const hu_liberty liberty = meaning->routine->admits(meaning, i, bits);
        if (taken[liberty]++ == 0 && liberty == HU_NO_LIBERTY)
            result->worst.index = i;
        result->outside_bound -= liberty != HU_NO_LIBERTY;
        if (result->failing)
            result->failing[i] = liberty == HU_NO_LIBERTY;
    }
    taken[HU_NO_LIBERTY] = result->outside_bound;
    hu_name_liberties(taken, result);
    hu_decide_by_liberties(result);
}

/* A runtime that holds its tensors in 16 bits rounds them even to move them. */
static bool is_moved_in(const hu_format *format, const hu_tensor *reference, const hu_tensor *got)
{
    const hu_format *own = hu_dtype_format(got->dtype);
    if (!own || !format || format == &hu_tf32 || hu_format_holds(format, own))
        return false;
    for (int64_t i = 0; i < hu_shape_elements(&got->shape); i++) {
        const double right = hu_load_real(reference->data, got->dtype, i);
        const double value = hu_load_real(got->data, got->dtype, i);
        if (hu_encode(own, value) != hu_encode(own, right) &&
            hu_encode(own, value) != hu_encode(own, hu_round_to(format, HU_NEAREST_EVEN, right)))
            return false;
    }
    return true;
}

static void judge_move(const hu_evaluated *evaluated, const hu_tensor *got,
                       const hu_declaration *declaration, hu_result *result)
{
    const hu_routine *routine = evaluated->meaning->routine;
    result->correctly_rounded = result->comparison.identical;
    result->outside_bound = result->comparison.elements - result->comparison.identical;
    result->worst.index = result->comparison.worst;
    if (result->outside_bound > 0 &&
        is_moved_in(declaration->precision, evaluated->reference, got)) {
        result->outside_bound = 0;
        hu_result_decide(result, HU_ROUNDING, true, "is the right data, rounded to %s",
                         declaration->precision->name);
    }
    if (result->outside_bound > 0 && result->failing)
        HU_WITH_SIZE(hu_dtype_size(got->dtype), list_differences, evaluated->reference->data,
                     got->data, result->comparison.elements, result->failing);
    if (result->outside_bound > 0 && routine && routine->admits)
        count_admitted(evaluated, got, result);
    if (result->outside_bound > 0)
        hu_result_decide(result, HU_WRONG, true,
                         "differs on %" PRId64 " of %" PRId64
                         " elements%s, though moving data must keep every bit",
                         result->outside_bound, result->comparison.elements,
                         result->comparison.equal == result->comparison.elements
                             ? ", only in a zero's sign or a NaN's payload"
                             : "");
}

/* Of several alternatives, one is enough. */
static bool is_allowed(const hu_declaration *declaration, const hu_result *result,
                       const hu_cause *cause)
{
    for (int i = 0; i < result->cause_count; i++)
        if (hu_are_alternatives(cause, &result->causes[i]) &&
            declaration->allowed[result->causes[i].id])
            return true;
    return declaration->allowed[cause->id];
}

void hu_admit_allowed_causes(const hu_declaration *declaration, hu_result *result)
{
    if (result->verdict != HU_IMPRECISE || result->has_unnamed_fault)
        return;
    for (int i = 0; i < result->cause_count; i++)
        if (result->causes[i].fails && !is_allowed(declaration, result, &result->causes[i]))
            return;
    hu_result_decide(result, HU_ROUNDING, false,
                     "is further off than %.50s would be, for a cause that is allowed",
                     result->precision ? hu_arithmetic_text(result).text : "the reference");
}

static hu_status judge(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                       const hu_declaration *declaration, hu_result *result)
{
    const hu_comparison *comparison = &result->comparison;
    if (comparison->elements == 0)
        hu_result_decide(result, HU_EXACT, true, "is empty, as it should be");
    else
        hu_result_decide(result, HU_EXACT, true, "is %s on all %" PRId64 " elements",
                         evaluated->meaning->kind == HU_KIND_MOVE ? "right in every bit"
                         : hu_dtype_format(got->dtype)            ? "correctly rounded"
                                                                  : "right",
                         comparison->elements);
    if (evaluated->meaning->kind == HU_KIND_MOVE)
        judge_move(evaluated, got, declaration, result);
    else if (evaluated->meaning->kind == HU_KIND_FUNCTION)
        HU_TRY(hu_audit_function(ctx, evaluated, got, declaration, result));
    else
        HU_TRY(judge_sum(ctx, evaluated, got, declaration, result));
    hu_admit_allowed_causes(declaration, result);

    if (result->worst.index >= 0) {
        const size_t size = hu_dtype_size(got->dtype);
        result->worst.got = hu_load_bits(got->data, size, result->worst.index);
        result->worst.reference =
            hu_load_bits(evaluated->reference->data, size, result->worst.index);
    }
    return HU_OK;
}

hu_status hu_compare_result(hu_context *ctx, const hu_tensor *reference, hu_tensor *got,
                            hu_result *result)
{
    result->counted = true;
    result->dtype = reference->dtype;
    result->shape = reference->shape;
    result->got_shape = got->shape;
    result->worst = (hu_worst){.index = -1, .bound = NAN};
    if (!hu_result_was_compared(result)) {
        result->comparison.elements = hu_shape_elements(&result->shape);
        hu_result_decide(result, HU_WRONG, true, "has the shape %s, but the right shape is %s",
                         hu_shape_text(&got->shape).text, hu_shape_text(&result->shape).text);
        return HU_OK;
    }
    hu_tensor *dense;
    HU_TRY(hu_tensor_dense(ctx, got, &dense));
    const hu_status status = hu_compare(ctx, reference, dense, &result->comparison);
    hu_tensor_free(dense);
    result->correctly_rounded = result->comparison.equal;
    return status;
}

static hu_status judge_one_reading(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                                   const hu_declaration *declaration, hu_result *result)
{
    HU_TRY(hu_compare_result(ctx, evaluated->reference, got, result));
    return hu_result_was_compared(result) ? judge(ctx, evaluated, got, declaration, result) : HU_OK;
}

typedef hu_status audit_step(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                             const hu_declaration *declaration, hu_result *result);

/* The reference stays NULL unless the node's reading gives the shape of `got`. */
static hu_status evaluate_reading(hu_context *ctx, const hu_node *node, const hu_call *call,
                                  const hu_tensor *got, hu_meaning *meaning, hu_tensor **reference)
{
    *reference = NULL;
    const hu_status inferred = hu_node_infer(ctx, node, call->inputs, call->output, meaning);
    if (inferred == HU_INVALID ||
        (inferred == HU_OK && !hu_shape_equal(&meaning->shape, &got->shape)))
        return HU_OK;
    HU_TRY(inferred);
    meaning->dtype = got->dtype;
    hu_tier_counts unused = {{0}};
    return hu_evaluate_dense(ctx, meaning, reference, &unused);
}

hu_status hu_reference_of_reading(hu_context *ctx, const hu_evaluated *evaluated,
                                  hu_liberty reading, const hu_tensor *got, hu_tensor **reference)
{
    hu_node node = *evaluated->node;
    node.reading = reading;
    hu_meaning meaning;
    return evaluate_reading(ctx, &node, &evaluated->meaning->call, got, &meaning, reference);
}

/* Takes the step only if the reading gives the shape of `got`. */
static hu_status under_reading(hu_context *ctx, const hu_evaluated *evaluated, hu_liberty reading,
                               audit_step *step, hu_tensor *got, const hu_declaration *declaration,
                               hu_result *result)
{
    hu_node node = *evaluated->node;
    node.reading = reading;
    hu_meaning meaning;
    hu_tensor *reference;
    HU_TRY(evaluate_reading(ctx, &node, &evaluated->meaning->call, got, &meaning, &reference));
    if (!reference)
        return HU_OK;
    const hu_evaluated other = {&node, &meaning, reference};
    const hu_status status = step(ctx, &other, got, declaration, result);
    hu_tensor_free(reference);
    return status;
}

hu_status hu_judge(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                   const hu_declaration *declaration, hu_result *result)
{
    const hu_result blank = *result;
    HU_TRY(judge_one_reading(ctx, evaluated, got, declaration, result));
    for (hu_liberty reading = 0; reading < HU_LIBERTIES && result->verdict > HU_ROUNDING;
         reading++) {
        if (!(evaluated->meaning->other_readings >> reading & 1))
            continue;
        hu_result other = blank;
        other.verdict = HU_UNCHECKED;
        other.failing = NULL;
        HU_TRY(under_reading(ctx, evaluated, reading, judge_one_reading, got, declaration, &other));
        if (other.verdict != HU_UNCHECKED && other.verdict < result->verdict) {
            if (blank.failing)
                memset(blank.failing, 0, (size_t)hu_shape_elements(&got->shape));
            if (blank.failing && other.outside_bound > 0) {
                other = blank;
                HU_TRY(under_reading(ctx, evaluated, reading, judge_one_reading, got, declaration,
                                     &other));
            }
            *result = other;
            result->failing = blank.failing;
            result->reading = reading;
            hu_name_reading(reading, result);
        }
    }
    return HU_OK;
}

hu_status hu_audit(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                   const hu_declaration *declaration, hu_result *result)
{
    hu_tensor *dense;
    HU_TRY(hu_tensor_dense(ctx, got, &dense));
    uint8_t *const callers = result->failing;
    hu_status status =
        callers ? HU_OK
                : hu_alloc_zeroed(ctx, (size_t)hu_shape_elements(&got->shape), 1, &result->failing);
    if (status == HU_OK)
        status = hu_judge(ctx, evaluated, dense, declaration, result);
    const hu_liberty reading = result->reading;
    if (status == HU_OK && result->verdict != HU_EXACT)
        status = reading == HU_NO_LIBERTY ? hu_explain(ctx, evaluated, dense, declaration, result)
                                          : under_reading(ctx, evaluated, reading, hu_explain,
                                                          dense, declaration, result);
    if (!callers)
        hu_free(ctx, result->failing);
    result->failing = callers;
    hu_tensor_free(dense);
    return status;
}
