#include "audit/model/track.h"

#include <math.h>

#include "audit/model/shake.h"
#include "audit/model/wider.h"
#include "io/dumps/conform.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

static bool is_held_in_16_bits(const hu_track *track, hu_dtype dtype)
{
    const hu_format *format = hu_copy_format(dtype, track->runner->declaration.precision);
    return track->graph->file && (format == &hu_float16 || format == &hu_bfloat16);
}

static hu_status allocate(hu_track *track)
{
    hu_context *ctx = track->graph->ctx;
    const size_t count = (size_t)track->graph->value_count;
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(hu_tensor *), &track->global_given));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(hu_tensor *), &track->local_given));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(hu_need), &track->global_wanted));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(hu_need), &track->local_wanted));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(bool), &track->is_known));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(bool), &track->is_copy));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(double), &track->level));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(hu_probe), &track->probes));
    return hu_alloc_zeroed(ctx, 2 * (size_t)track->graph->node_count, sizeof(int), &track->visits);
}

/* Whether nodes read tensors that may have been rounded to 16 bits. A raw dump has no type yet. */
static bool reads_copies(const hu_track *track)
{
    bool reads = false;
    bool has_16_bits = false;
    for (int value = 0; value < track->graph->value_count; value++) {
        const hu_tensor *seen = track->local_given[value];
        reads |= (track->local_wanted[value] || track->is_copy[value]) &&
                 track->local.demands[value].read;
        has_16_bits |= seen && is_held_in_16_bits(track, seen->dtype);
    }
    return reads && has_16_bits;
}

hu_status hu_track_start(hu_track *track, const hu_graph *graph, hu_tensor *const *given,
                         const hu_runner *runner, const hu_track *first, bool wants_all)
{
    *track = (hu_track){graph, runner, .is_self_made = true};
    HU_TRY(allocate(track));
    for (int value = 0; value < graph->value_count; value++) {
        const int producer = graph->values[value].producer;
        const bool is_made = producer != HU_NONE;
        hu_tensor *dumped = is_made && runner->dumped[value] ? runner->dumped[value]->tensor : NULL;
        hu_tensor *seen = is_made ? dumped : given[value];
        track->local_given[value] = seen ? hu_tensor_retain(seen) : NULL;
        track->global_given[value] = !is_made || graph->nodes[producer].missing ? seen : NULL;
        track->is_known[value] = seen;
        if (dumped)
            track->local_wanted[value] = HU_NEED_ELEMENTS;
        if (dumped || (is_made && wants_all))
            track->global_wanted[value] = HU_NEED_ELEMENTS;
    }
    track->global = (hu_sweep){graph, track->global_given, track->global_wanted,
                               .keeps_going = graph->file, .leader = first ? &first->global : NULL};
    track->local = (hu_sweep){graph, track->local_given, track->local_wanted,
                              .keeps_going = graph->file, .leader = &track->global};
    HU_TRY(hu_sweep_start(&track->global));
    HU_TRY(hu_sweep_start(&track->local));
    /* The runtime may have rounded these, and not the dump: the doubt is the same. */
    for (int value = 0; value < graph->value_count; value++)
        track->is_copy[value] = given[value] && hu_dtype_size(given[value]->dtype) > 2 &&
                                is_held_in_16_bits(track, given[value]->dtype) &&
                                !track->local.demands[value].is_decisive;
    if (!reads_copies(track))
        return HU_OK;
    track->wide =
        (hu_sweep){graph, given, track->local_wanted, {.is_unrounded = true}, .keeps_going = true};
    return hu_sweep_start(&track->wide);
}

void hu_track_free(hu_track *track)
{
    if (!track->graph)
        return;
    hu_context *ctx = track->graph->ctx;
    hu_sweep_free(&track->global);
    hu_sweep_free(&track->local);
    hu_sweep_free(&track->wide);
    for (int value = 0; value < track->graph->value_count && track->probes; value++) {
        hu_tensor_free(track->local_given[value]);
        hu_tensor_free(track->probes[value].reference);
        hu_tensor_free(track->probes[value].truth);
    }
    void *const arrays[] = {(void *)track->global_given,
                            (void *)track->local_given,
                            track->global_wanted,
                            track->local_wanted,
                            track->is_known,
                            track->is_copy,
                            track->level,
                            track->probes,
                            track->visits};
    for (size_t i = 0; i < HU_COUNT(arrays); i++)
        hu_free(ctx, arrays[i]);
}

static hu_status fail_about_type(const hu_track *track, int value, hu_dtype found, hu_dtype wanted)
{
    const hu_graph *graph = track->graph;
    const hu_graph_node *node = &graph->nodes[graph->values[value].producer];
    const char *theirs = hu_dtype_name(found);
    const bool both_float = hu_dtype_format(found) && hu_dtype_format(wanted);
    const bool is_output = graph->values[value].is_output;
    if (graph->file && both_float && hu_dtype_size(found) == 2 && hu_dtype_size(wanted) > 2)
        return hu_fail(graph->ctx, HU_INVALID,
                       "is %s, but the model's is %s; if that is meant, pass --precision %s%s%s",
                       theirs, hu_dtype_name(wanted), theirs, is_output ? " or --out-dtype " : "",
                       is_output ? theirs : "");
    if (!is_output)
        return hu_fail(graph->ctx, HU_INVALID, "is %s, but the model's is %s", theirs,
                       hu_dtype_name(wanted));
    if (both_float && !node->missing && node->node.op->kind != HU_KIND_MOVE)
        return hu_fail(graph->ctx, HU_INVALID,
                       "is %s, but the output is %s; if that is meant, pass --out-dtype %s, and if "
                       "not, save it and the inputs with the type that was computed in",
                       theirs, hu_dtype_name(wanted), theirs);
    return hu_fail(graph->ctx, HU_INVALID,
                   "is %s, but the output is %s, and --out-dtype cannot make it that", theirs,
                   hu_dtype_name(wanted));
}

/* A runtime that was told to use 16 bits dumps them as they are. */
static hu_status conform(const hu_track *track, int value, const hu_type *type, hu_tensor **tensor)
{
    hu_context *ctx = track->graph->ctx;
    const hu_named_tensor *dumped = track->runner->dumped[value];
    const hu_format *found = hu_dtype_format(dumped->tensor->dtype);
    const hu_format *wanted = type->has_dtype ? hu_dtype_format(type->dtype) : NULL;
    if (track->graph->file && found && wanted && found != wanted &&
        found == track->runner->declaration.precision && hu_format_holds(wanted, found))
        return hu_tensor_map(ctx, dumped->tensor, type->dtype, NULL, NULL, tensor);
    const bool keeps_type = !track->graph->file && !dumped->is_untyped;
    HU_TRY(hu_conform(ctx, dumped, keeps_type ? &(const hu_type){0} : type, tensor));
    if (type->has_dtype && (*tensor)->dtype != type->dtype)
        return fail_about_type(track, value, (*tensor)->dtype, type->dtype);
    return HU_OK;
}

/* What halfulp cannot compute, and the graph does not declare, has the dump's type; but float32 if
 * that type comes only from the declared precision. */
static hu_type declared_type(const hu_track *track, int value)
{
    const hu_graph *graph = track->graph;
    const hu_dtype dumped = track->runner->dumped[value]->tensor->dtype;
    const hu_format *precision = track->runner->declaration.precision;
    hu_type type = graph->values[value].declared;
    if (type.has_dtype || hu_dtype_size(dumped) != 2 || !precision ||
        hu_dtype_format(dumped) != precision)
        return type;
    for (int other = 0; other < graph->value_count; other++) {
        const hu_tensor *given = track->local_given[other];
        if (graph->values[other].producer == HU_NONE && given && given->dtype == dumped)
            return type;
    }
    type.has_dtype = true;
    type.dtype = HU_FLOAT32;
    return type;
}

hu_status hu_track_take(hu_track *track, int value, const hu_tensor *like)
{
    const hu_graph *graph = track->graph;
    const hu_type type =
        like ? (hu_type){true, true, like->dtype, like->shape} : declared_type(track, value);
    hu_tensor *tensor = NULL;
    const hu_status status = conform(track, value, &type, &tensor);
    if (status != HU_OK) {
        hu_tensor_free(tensor);
        if (graph->file)
            hu_prefix_error(graph->ctx, "'%s'", graph->values[value].name);
        return hu_fail_within(graph->ctx, status, "%s", track->runner->source);
    }
    hu_tensor_free(track->local_given[value]);
    track->local_given[value] = tensor;
    return HU_OK;
}

const hu_tensor *hu_track_wide_result(const hu_track *track, int output)
{
    if (!track->wide.graph)
        return NULL;
    const int value = track->graph->nodes[track->wide.node].outputs.items[output];
    const hu_tensor *result = track->wide.results[output];
    return result && hu_shape_equal(&result->shape, &track->local_given[value]->shape) ? result
                                                                                       : NULL;
}

hu_status hu_track_hand_on(hu_track *track, int output, hu_verdict verdict)
{
    const int value = track->graph->nodes[track->local.node].outputs.items[output];
    hu_tensor *copy = track->local_given[value];
    /* What a faulty node makes may have been rounded, even if its right result needs none. */
    track->is_copy[value] |= verdict >= HU_IMPRECISE && is_held_in_16_bits(track, copy->dtype) &&
                             !track->local.demands[value].is_decisive;
    if (!track->wide.graph)
        return HU_OK;
    const hu_tensor *wide = hu_track_wide_result(track, output);
    hu_tensor *confined;
    if (wide && track->is_copy[value])
        HU_TRY(hu_confine(track->graph->ctx, wide, copy, track->runner->declaration.precision,
                          &confined));
    else
        confined = hu_tensor_retain(copy);
    hu_sweep_replace(&track->wide, output, confined);
    return HU_OK;
}

bool hu_track_knows_inputs(const hu_track *track, const hu_graph_node *node)
{
    for (int i = 0; i < node->inputs.count && !node->node.op->reads_only_shapes; i++)
        if (node->inputs.items[i] != HU_NONE && !track->is_known[node->inputs.items[i]])
            return false;
    return true;
}

static bool searches(const hu_meaning *meaning)
{
    bool any = meaning->window.rank > 0;
    for (int axis = 0; axis < HU_MAX_RANK; axis++)
        any |= meaning->reduced[axis];
    return any;
}

void hu_track_inherit(hu_track *track, const hu_graph_node *node, int value,
                      const hu_meaning *meaning)
{
    const bool reads = !meaning || !node->node.op->reads_only_shapes;
    const bool decides = meaning && !hu_dtype_format(meaning->dtype);
    bool from_copy = false;
    for (int i = 0; i < node->inputs.count && reads; i++) {
        const int input = node->inputs.items[i];
        if (input == HU_NONE)
            continue;
        track->level[value] = fmax(track->level[value], track->level[input]);
        from_copy |= track->is_copy[input];
        if (decides && (!track->is_known[input] || track->is_copy[input]) &&
            hu_dtype_format(track->local.inputs[i]->dtype)) {
            hu_probe *probe = &track->probes[input];
            *(track->local_given[input] ? &probe->is_deciding_copy : &probe->feeds_decision) = true;
            probe->is_searched |= searches(meaning);
        }
    }
    const bool rounds = !meaning || hu_meaning_rounds(meaning);
    const hu_tensor *dumped = track->local_given[value];
    const hu_dtype dtype = meaning ? meaning->dtype : dumped ? dumped->dtype : HU_BOOL;
    track->is_copy[value] = is_held_in_16_bits(track, dtype) && (rounds || from_copy) &&
                            !track->local.demands[value].is_decisive;
    /* A decision, or a cast to a wider type, may show what the copy was made of. */
    const bool looks_behind = from_copy && !track->is_copy[value];
    if (meaning)
        track->is_known[value] |= track->local.demands[value].is_decisive ||
                                  (!rounds && !looks_behind && hu_track_knows_inputs(track, node));
}

void hu_track_measure_stretch(hu_track *track, hu_layer *layer)
{
    const hu_graph *graph = track->graph;
    const int stamp = layer->value + 1;
    int *stack = track->visits + graph->node_count;
    int depth = 0;
    layer->stretch_start = stack[depth++] = graph->values[layer->value].producer;
    while (depth > 0) {
        const int top = stack[--depth];
        const hu_graph_node *node = &graph->nodes[top];
        layer->stretch_nodes++;
        layer->stretch_start = top < layer->stretch_start ? top : layer->stretch_start;
        const bool reads = !node->missing && !node->node.op->reads_only_shapes;
        for (int i = 0; i < node->inputs.count && reads; i++) {
            const int input = node->inputs.items[i];
            const int parent = input == HU_NONE || track->local_given[input]
                                   ? HU_NONE
                                   : graph->values[input].producer;
            /* A node without inputs is a constant. */
            if (parent == HU_NONE || track->visits[parent] == stamp ||
                graph->nodes[parent].inputs.count == 0)
                continue;
            track->visits[parent] = stamp;
            stack[depth++] = parent;
        }
    }
}
