/* Slicing, written NumPy's way or TensorFlow's. */
#include "ops/index.h"
#include "ops/op.h"
#include "ops/rivals/rivals.h"

enum {
    INDEX,
    BEGIN,
    END,
    STRIDES,
    BEGIN_MASK,
    END_MASK,
    ELLIPSIS_MASK,
    NEW_AXIS_MASK,
    SHRINK_AXIS_MASK
};

static const hu_attribute attributes[] = {
    [INDEX] = {{"index", "EXPR", "NumPy's basic indexing, as in '0:4:2,None,...,-1'"}, HU_STRING},
    [BEGIN] = {{"begin", "I[,I...]", "where each entry starts"}, HU_NUMBERS, INT64_MIN, INT64_MAX},
    [END] = {{"end", "I[,I...]", "where each entry stops"}, HU_NUMBERS, INT64_MIN, INT64_MAX},
    [STRIDES] = {{"strides", "S[,S...]", "each entry's step: 1 unless given"},
                 HU_NUMBERS,
                 INT64_MIN,
                 INT64_MAX},
    [BEGIN_MASK] = {{"begin-mask", "BITS", "entries that ignore --begin"}, HU_NUMBER, 0, INT64_MAX},
    [END_MASK] = {{"end-mask", "BITS", "entries that ignore --end"}, HU_NUMBER, 0, INT64_MAX},
    [ELLIPSIS_MASK] = {{"ellipsis-mask", "BITS", "the entry that stands for all other axes"},
                       HU_NUMBER,
                       0,
                       INT64_MAX},
    [NEW_AXIS_MASK] = {{"new-axis-mask", "BITS", "entries that add an axis of length 1"},
                       HU_NUMBER,
                       0,
                       INT64_MAX},
    [SHRINK_AXIS_MASK] = {{"shrink-axis-mask", "BITS",
                           "entries that take index --begin and drop the axis"},
                          HU_NUMBER,
                          0,
                          INT64_MAX},
};

/* Bit i belongs to entry i, not to axis i. */
static bool has_bit(const hu_value *values, int mask, int entry)
{
    return values[mask].numbers[0] >> entry & 1;
}

static hu_status read_masks(hu_context *ctx, const hu_value *values, hu_index *index)
{
    if (!values[BEGIN].is_set || !values[END].is_set)
        return hu_fail(ctx, HU_INVALID, "give --index, or --begin and --end");
    index->count = values[BEGIN].count;
    for (int list = END; list <= STRIDES; list++)
        if (values[list].is_set && values[list].count != index->count)
            return hu_fail(ctx, HU_INVALID, "--begin has %d entries, but --%s has %d", index->count,
                           attributes[list].option.name, values[list].count);
    for (int i = 0; i < index->count; i++)
        index->entries[i] =
            (hu_index_entry){.kind = has_bit(values, ELLIPSIS_MASK, i)      ? HU_ELLIPSIS
                                     : has_bit(values, NEW_AXIS_MASK, i)    ? HU_NEW_AXIS
                                     : has_bit(values, SHRINK_AXIS_MASK, i) ? HU_SINGLE
                                                                            : HU_RANGE,
                             .has_begin = !has_bit(values, BEGIN_MASK, i),
                             .has_end = !has_bit(values, END_MASK, i),
                             .begin = values[BEGIN].numbers[i],
                             .end = values[END].numbers[i],
                             .step = values[STRIDES].is_set ? values[STRIDES].numbers[i] : 1};
    return HU_OK;
}

static hu_status read_expression(hu_context *ctx, const hu_value *values, hu_index *index)
{
    for (int other = BEGIN; other <= SHRINK_AXIS_MASK; other++)
        if (values[other].is_set)
            return hu_fail(ctx, HU_INVALID, "--index cannot be combined with --%s",
                           attributes[other].option.name);
    const hu_status status = hu_index_parse(ctx, values[INDEX].string, index);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "--index");
}

hu_status hu_index_of_strided_slice(hu_context *ctx, const hu_call *call, hu_index *index)
{
    const hu_value *values = call->attributes;
    return values[INDEX].is_set ? read_expression(ctx, values, index)
                                : read_masks(ctx, values, index);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const bool expression = call->attributes[INDEX].is_set;
    hu_index index;
    HU_TRY(hu_index_of_strided_slice(ctx, call, &index));
    const hu_status status = hu_index_apply(ctx, &index, call->inputs[0], &meaning->view);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "%s",
                              expression ? "--index" : "--begin/--end/--strides");
    meaning->shape = meaning->view.shape;
    return HU_OK;
}

const hu_op hu_op_strided_slice = {
    .name = "strided_slice",
    .summary = "slice of a tensor of any type",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_slice_rivals,
};
