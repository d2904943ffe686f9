#include "api/bind.h"

#include "api/names.h"
#include "ops/slips.h"
#include "ops/sweep.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

/* One sample's inputs, while they are matched. */
typedef struct binding {
    const hu_slots *slots;
    hu_tensor **inputs;
} binding;

static hu_status place(const binding *to, int slot, const hu_named_tensor *found)
{
    if (to->inputs[slot])
        return hu_fail(to->slots->job->ctx, HU_INVALID, "the input %s is given twice",
                       hu_slot_name(to->slots, slot).text);
    return hu_slot_accept(to->slots, slot, found, &to->inputs[slot]);
}

/* The first input that is not yet given; past the positional ones if there is none. */
static int free_slot(const binding *to)
{
    int slot = 0;
    while (slot < to->slots->positional && to->inputs[slot])
        slot++;
    return slot;
}

static hu_status place_next(const binding *to, const char *what, const hu_named_tensor *found)
{
    const int slot = free_slot(to);
    if (slot == to->slots->positional)
        return hu_fail_about_slots(to->slots, "is one input too many", what);
    return place(to, slot, found);
}

/* A name that fits no input is an error, not passed over: it may be a misspelt bias. */
static hu_status place_members(const binding *to, const char *source, const hu_tensor_list *members)
{
    const hu_named_tensor *end = members->items ? members->items + members->count : NULL;
    for (const hu_named_tensor *member = members->items; member < end; member++) {
        if (member->side == HU_SIDE_OUTPUT && members->count > 1)
            continue;
        const int slot = hu_slot_named(to->slots, member->name);
        hu_status status = HU_OK;
        if (slot != HU_NONE)
            status = place(to, slot, member);
        else if (members->count == 1)
            return member->side == HU_SIDE_OUTPUT && to->slots->positional == 0
                       ? HU_OK
                       : place_next(to, source, member);
        else if (hu_position_in_name(member->name, "input") != HU_NONE ||
                 (member->side == HU_SIDE_INPUT && !hu_job_is_model(to->slots->job)))
            status = place_next(to, member->name, member);
        else if (!hu_names_no_slot(to->slots, member->name))
            status = hu_fail_about_slots(to->slots, "is not an input", member->name);
        if (status != HU_OK)
            return hu_fail_within(to->slots->job->ctx, status, "%s", source);
    }
    return HU_OK;
}

static hu_status place_named_member(const binding *to, int slot, const hu_argument *argument,
                                    const hu_tensor_list *members)
{
    for (size_t i = 0; i < members->count; i++)
        if (members->count == 1 || hu_slot_named(to->slots, members->items[i].name) == slot)
            return place(to, slot, &members->items[i]);
    hu_set_no_member_error(to->slots->job->ctx, argument->source, members, argument->name);
    return HU_INVALID;
}

/* The arguments, each read once. One that has a single sample serves for all. */
typedef struct reading {
    const hu_job *job;
    bool shapes_only;
    const hu_argument *arguments;
    size_t count;
    hu_dump *dumps;
    int samples;
    const char *longest; /* the source that has that many */
} reading;

static hu_status read_argument(reading *all, size_t number, const binding *to, int slot)
{
    hu_context *ctx = all->job->ctx;
    const hu_argument *argument = &all->arguments[number];
    hu_dump *dump = &all->dumps[number];
    hu_source_options options;
    HU_TRY(hu_slot_source_options(to->slots, slot, &options));
    options.shapes_only = all->shapes_only && !hu_job_is_model(all->job) &&
                          !(all->job->node.op->decisive_inputs >> hu_min(slot, 31) & 1);
    HU_TRY(hu_job_read(all->job, argument, &options, dump));
    const int samples = (int)dump->count;
    if (dump->batches[samples - 1].sample != samples - 1)
        return hu_fail(ctx, HU_INVALID, "%s: holds the outputs of several runners, not inputs",
                       argument->source);
    const char *what = argument->source ? argument->source : argument->name;
    if (samples > 1 && all->samples > 1 && samples != all->samples)
        return hu_fail(ctx, HU_INVALID, "%s has %d samples, but %s has %d", what, samples,
                       all->longest, all->samples);
    if (samples > 1) {
        all->samples = samples;
        all->longest = what;
    }
    return HU_OK;
}

static hu_status bind_argument(reading *all, size_t number, int sample, const binding *to)
{
    const hu_argument *argument = &all->arguments[number];
    const hu_dump *dump = &all->dumps[number];
    const int slot = argument->name ? hu_slot_named(to->slots, argument->name) : free_slot(to);
    if (slot == HU_NONE)
        return hu_fail_about_slots(to->slots, "is not an input", argument->name);
    if (dump->count == 0)
        HU_TRY(read_argument(all, number, to, slot));
    const hu_tensor_list *members =
        &dump->batches[hu_min(sample, (int64_t)dump->count - 1)].tensors;
    HU_TRY(hu_check_cut_names(&all->job->model, members));
    return argument->name
               ? place_named_member(to, slot, argument, members)
               : place_members(to, argument->source ? argument->source : "tensor", members);
}

static hu_status bind_sample(reading *all, int sample, const binding *to)
{
    for (int named = 1; named >= 0; named--)
        for (size_t i = 0; i < all->count; i++)
            if ((all->arguments[i].name != NULL) == named)
                HU_TRY(bind_argument(all, i, sample, to));
    return HU_OK;
}

static size_t row_length(const hu_bound_job *bound)
{
    return (size_t)hu_max(bound->slots.count, HU_MAX_INPUTS);
}

/* How many samples there are is known only once the first has been bound. */
static hu_status bind_samples(reading *all, hu_bound_job *bound)
{
    hu_context *ctx = all->job->ctx;
    const size_t row = row_length(bound);
    const bool takes_all = all->job->sample == HU_NONE;
    size_t capacity = 0;
    bound->first_sample = takes_all ? 0 : all->job->sample;
    do {
        HU_TRY(hu_reserve(ctx, (size_t)(bound->samples + 1) * row, sizeof(hu_tensor *),
                          &bound->inputs, &capacity));
        const binding to = {&bound->slots, bound->inputs + (size_t)bound->samples * row};
        memset((void *)to.inputs, 0, row * sizeof(hu_tensor *));
        HU_TRY(bind_sample(all, bound->first_sample + bound->samples++, &to));
    } while (takes_all && bound->samples < all->samples);
    if (bound->first_sample >= all->samples)
        return hu_fail(ctx, HU_INVALID, "--sample: the inputs have %d, counted from 0",
                       all->samples);
    return HU_OK;
}

static hu_status read_inputs(const hu_job *job, bool shapes_only, hu_bound_job *bound)
{
    const hu_argument folder = {.source = job->case_folder};
    const bool uses_folder = job->case_folder && job->inputs.count == 0;
    reading all = {job, shapes_only, uses_folder ? &folder : job->inputs.items,
                   uses_folder ? 1 : job->inputs.count, .samples = 1};
    HU_TRY(hu_alloc_zeroed(job->ctx, all.count, sizeof *all.dumps, &all.dumps));
    const hu_status status = bind_samples(&all, bound);
    for (size_t i = 0; i < all.count; i++)
        hu_dump_free(job->ctx, &all.dumps[i]);
    hu_free(job->ctx, all.dumps);
    return status;
}

static hu_status stand_in(const hu_slots *slots, int slot, hu_bind_options options,
                          hu_tensor **tensor)
{
    const hu_graph_value *value = &slots->job->model.values[slots->values.items[slot]];
    hu_shape shape = value->declared.shape;
    bool is_settled = options.shapes_only && value->declared.has_dtype && value->declared.has_shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        is_settled &= shape.dims[axis] != HU_UNKNOWN_LENGTH || options.unknown_length > 0;
        if (shape.dims[axis] == HU_UNKNOWN_LENGTH)
            shape.dims[axis] = options.unknown_length;
    }
    if (is_settled)
        return hu_tensor_zeros(slots->job->ctx, value->declared.dtype, &shape, tensor);
    return value->missing || options.unknown_length > 0
               ? HU_OK
               : hu_fail_about_slots(slots, "is missing", value->name);
}

static hu_status complete_model(hu_job *job, hu_bind_options options, hu_bound_job *bound)
{
    for (int sample = 0; sample < bound->samples; sample++) {
        hu_tensor **inputs = bound->inputs + (size_t)sample * row_length(bound);
        for (int slot = 0; slot < bound->slots.positional; slot++)
            if (!inputs[slot])
                HU_TRY(stand_in(&bound->slots, slot, options, &inputs[slot]));
    }
    return job->node.has_out_dtype ? hu_graph_round_outputs_to(&job->model, job->node.out_dtype)
                                   : HU_OK;
}

static hu_status make_single(const hu_job *job, hu_bound_job *bound)
{
    hu_node node = job->node;
    for (int slot = 0; slot < bound->slots.count; slot++)
        node.input_count = bound->inputs[slot] ? slot + 1 : node.input_count;
    HU_TRY(hu_graph_of_node(&node, bound->inputs, &bound->single));
    return hu_check_maps(job, &bound->single);
}

hu_status hu_job_bind(hu_job *job, hu_bind_options options, hu_bound_job *bound)
{
    *bound = (hu_bound_job){.single = {.ctx = job->ctx}};
    if (job->is_list)
        return hu_fail(job->ctx, HU_INVALID,
                       HU_LIST_SUBJECT " is a subject of orders only; see reduce_sum");
    const bool is_model = hu_job_is_model(job);
    bound->graph = is_model ? &job->model : &bound->single;
    if (is_model && job->model.outputs.count == 0)
        return hu_fail(job->ctx, HU_INVALID, "the graph has no nodes");
    if (is_model)
        HU_TRY(hu_check_maps(job, &job->model));
    HU_TRY(hu_slots_new(job, &bound->slots));
    HU_TRY(read_inputs(job, options.shapes_only, bound));
    HU_TRY(is_model ? complete_model(job, options, bound) : make_single(job, bound));
    HU_TRY(hu_alloc_zeroed(job->ctx, (size_t)bound->graph->value_count, sizeof(hu_tensor *),
                           &bound->given));
    hu_bound_sample(bound, 0);
    hu_meaning meaning;
    const hu_status status = is_model ? HU_OK : hu_bound_meaning(bound, 0, &meaning);
    if (status == HU_INVALID)
        hu_advise_on_shape(job->ctx, &bound->single.nodes->node, bound->inputs, 0);
    return status;
}

void hu_bound_sample(hu_bound_job *bound, int sample)
{
    const hu_graph *graph = bound->graph;
    const hu_indices *values = graph->file ? &bound->slots.values : &graph->nodes->inputs;
    hu_tensor *const *inputs = bound->inputs + (size_t)sample * row_length(bound);
    for (int value = 0; value < graph->value_count; value++)
        bound->given[value] = graph->values[value].constant;
    for (int slot = 0; slot < values->count; slot++)
        if (inputs[slot] && values->items[slot] != HU_NONE)
            bound->given[values->items[slot]] = inputs[slot];
}

hu_status hu_bound_meaning(const hu_bound_job *bound, int output, hu_meaning *meaning)
{
    return hu_node_infer(bound->single.ctx, &bound->single.nodes->node, bound->inputs, output,
                         meaning);
}

void hu_bound_job_release(hu_bound_job *bound)
{
    hu_context *ctx = bound->single.ctx;
    for (size_t i = 0; i < (size_t)bound->samples * row_length(bound); i++)
        hu_tensor_free(bound->inputs[i]);
    hu_free(ctx, (void *)bound->inputs);
    hu_free(ctx, (void *)bound->given);
    hu_slots_free(&bound->slots);
    if (bound->single.node_count > 0)
        bound->single.nodes->node = (hu_node){0};
    hu_graph_free(&bound->single);
    (void)hu_sweep_progress(ctx, NULL, 0);
}
