#include "audit/excerpt.h"

#include "oracle/base/integers.h"

enum { WANTED = 256 };

/* A block of the output. */
typedef struct block {
    const hu_shape *whole;
    int64_t first[HU_MAX_RANK];
    int64_t lengths[HU_MAX_RANK];
    /* Otherwise an input's axes are matched from the last, as in broadcasting. */
    bool has_channels;
} block;

/* Shortens the axes from the first on, up to `kept`. Gives the number of elements left. */
static int64_t choose_block(const hu_shape *shape, int64_t index, int kept, block *chosen)
{
    *chosen = (block){shape};
    hu_unravel(shape, index, chosen->first);
    int64_t elements = hu_shape_elements(shape);
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t whole = shape->dims[axis];
        const int64_t others = elements / whole;
        const int64_t length = axis >= kept ? whole : hu_clamp(WANTED / others, 1, whole);
        chosen->lengths[axis] = length;
        chosen->first[axis] = hu_min(chosen->first[axis], whole - length);
        elements = others * length;
    }
    return elements;
}

static hu_status copy_block(hu_context *ctx, const hu_tensor *tensor, const block *part,
                            hu_tensor **copy)
{
    hu_tensor view = *tensor;
    for (int axis = 0; axis < view.shape.rank; axis++) {
        const int own = !part->has_channels ? axis + part->whole->rank - view.shape.rank
                        : view.shape.rank == 1 && part->whole->rank > 1 ? 1
                                                                        : axis;
        if (own < 0 || own >= part->whole->rank || view.shape.dims[axis] != part->whole->dims[own])
            continue;
        view.shape.dims[axis] = part->lengths[own];
        view.data = (char *)view.data +
                    part->first[own] * view.strides[axis] * (int64_t)hu_dtype_size(view.dtype);
    }
    return hu_tensor_copy(ctx, &view, copy);
}

static hu_status try_block(const hu_function_case *whole, const block *part, hu_excerpt *excerpt)
{
    hu_context *ctx = whole->ctx;
    const hu_evaluated *evaluated = whole->evaluated;
    const hu_call *call = &evaluated->meaning->call;
    for (int i = 0; i < call->input_count; i++) {
        if (call->inputs[i] && call->op->decisive_inputs >> i & 1)
            excerpt->inputs[i] = hu_tensor_retain(call->inputs[i]);
        else if (call->inputs[i])
            HU_TRY(copy_block(ctx, call->inputs[i], part, &excerpt->inputs[i]));
    }
    HU_TRY(copy_block(ctx, evaluated->reference, part, &excerpt->reference));
    HU_TRY(copy_block(ctx, whole->got, part, &excerpt->got));
    HU_TRY(hu_node_infer(ctx, evaluated->node, excerpt->inputs, call->output, &excerpt->meaning));
    excerpt->meaning.dtype = evaluated->meaning->dtype;
    if (!hu_shape_equal(&excerpt->meaning.shape, &excerpt->got->shape))
        return HU_OK;

    hu_tensor *again;
    hu_tier_counts unused = {{0}};
    HU_TRY(hu_evaluate_dense(ctx, &excerpt->meaning, &again, &unused));
    excerpt->exists = memcmp(again->data, excerpt->reference->data, hu_tensor_bytes(again)) == 0;
    hu_tensor_free(again);
    excerpt->evaluated = (hu_evaluated){evaluated->node, &excerpt->meaning, excerpt->reference};
    excerpt->audited = (hu_function_case){ctx, &excerpt->evaluated, excerpt->got, whole->working};
    return HU_OK;
}

hu_status hu_excerpt_around(const hu_function_case *whole, int64_t index, hu_excerpt *excerpt)
{
    const hu_shape *shape = &whole->got->shape;
    /* An operator may need its rows whole, or its planes, or each item of its batch. */
    const struct {
        int kept;
        bool has_channels;
    } ways[] = {{shape->rank, false}, {shape->rank - 1, false}, {2, true}, {1, true}};
    *excerpt = (hu_excerpt){0};
    if (whole->evaluated->meaning->call.input_count > HU_MAX_INPUTS)
        return HU_OK;
    for (size_t i = 0; i < HU_COUNT(ways) && !excerpt->exists; i++) {
        block part;
        if (4 * choose_block(shape, index, ways[i].kept, &part) > hu_shape_elements(shape))
            continue;
        part.has_channels = ways[i].has_channels;
        hu_excerpt_free(excerpt);
        const hu_status status = try_block(whole, &part, excerpt);
        if (status != HU_INVALID)
            HU_TRY(status);
    }
    return HU_OK;
}

void hu_excerpt_free(hu_excerpt *excerpt)
{
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        hu_tensor_free(excerpt->inputs[i]);
    hu_tensor_free(excerpt->reference);
    hu_tensor_free(excerpt->got);
    *excerpt = (hu_excerpt){0};
}
