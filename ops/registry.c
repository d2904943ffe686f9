/* The list of operators, and look-ups in it. */
#include <stdio.h>

#include "ops/families.h"
#include "oracle/base/parse.h"

const hu_family *hu_family_at(size_t index)
{
    static const hu_family *const families[] = {&hu_sum_family, &hu_normalize_family,
                                                &hu_elementwise_family, &hu_move_family};
    return index < HU_COUNT(families) ? families[index] : NULL;
}

/* The first operator that `matches`, or NULL. */
static const hu_op *find(bool (*matches)(const hu_op *op, void *wanted), void *wanted)
{
    for (size_t family = 0; hu_family_at(family); family++)
        for (const hu_op *const *op = hu_family_at(family)->operators; *op; op++)
            if (matches(*op, wanted))
                return *op;
    return NULL;
}

static bool counts_down(const hu_op *op, void *remaining)
{
    (void)op;
    return (*(size_t *)remaining)-- == 0;
}

static bool has_name(const hu_op *op, void *name)
{
    return hu_same_name(name, op->name) || (op->onnx && hu_same_name(name, op->onnx));
}

static bool is_onnx_type(const hu_op *op, void *type)
{
    return op->onnx && strcmp(type, op->onnx) == 0;
}

const hu_op *hu_op_at(size_t index)
{
    return find(counts_down, &index);
}

const hu_op *hu_op_named(const char *name)
{
    return find(has_name, (void *)name);
}

const hu_op *hu_op_for_onnx(const char *type)
{
    return find(is_onnx_type, (void *)type);
}

hu_status hu_find_op(hu_context *ctx, const char *name, const hu_op **op)
{
    *op = hu_op_named(name);
    if (*op)
        return HU_OK;
    hu_suggestion slip = {.typed = name};
    for (size_t index = 0; hu_op_at(index); index++)
        hu_suggest(&slip, hu_op_at(index)->name);
    /* Real operators, whose names are close to ours. */
    const char *others = "conv1d|conv3d|avg_pool1d|avg_pool3d|max_pool1d|max_pool2d|max_pool3d|"
                         "reduce_prod|reduce_l1|tan|asin|acos|atan|sinh|cosh|atanh|elu|selu|celu|"
                         "silu|relu6|mean|log2|log1p|exp2|expm1|erfc|rsqrt|softmin|einsum";
    /* Any short name is a few letters from another. */
    const bool is_close =
        slip.best && (slip.distance <= (strlen(name) + 3) / 4 || strcasestr(slip.best, name));
    if (is_close && !hu_is_among(name, others))
        return hu_fail(ctx, HU_INVALID, "there is no operator '%s'; did you mean %s?", name,
                       slip.best);
    return hu_fail(ctx, HU_UNSUPPORTED,
                   "'%s' is not an operator that halfulp has; see `halfulp ops`", name);
}

int hu_op_input_count(const hu_op *op)
{
    int count = 0;
    while (count < HU_MAX_INPUTS && op->inputs[count])
        count++;
    return count;
}

int hu_op_output_count(const hu_op *op)
{
    int count = 1;
    while (count < HU_MAX_OUTPUTS && op->more_outputs[count - 1])
        count++;
    return count;
}

/* The first of `names`, with the number of a repeat. */
static hu_list_text numbered(const char *names, int repeat)
{
    hu_list_text name;
    snprintf(name.text, sizeof name.text, "%.*s%.0d", (int)strcspn(names, "|"), names, repeat);
    return name;
}

hu_list_text hu_op_input_name(const hu_op *op, int input)
{
    const int last = hu_op_input_count(op) - 1;
    return input <= last ? numbered(op->inputs[input], 0)
                         : numbered(op->inputs[last], input - last);
}

hu_list_text hu_op_output_name(const hu_op *op, int output)
{
    return output == 0 || op->repeats_output ? numbered("y", output)
                                             : numbered(op->more_outputs[output - 1], 0);
}

int hu_op_input_named(const hu_op *op, const char *name)
{
    for (int input = 0; input < hu_op_input_count(op); input++)
        if (hu_is_among(name, op->inputs[input]))
            return input;
    return -1;
}

int hu_op_attribute_named(const hu_op *op, const char *name)
{
    for (int i = 0; i < op->attribute_count; i++)
        if (hu_same_name(name, op->attributes[i].option.name))
            return i;
    return -1;
}
