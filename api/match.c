#include "api/match.h"

#include <stdio.h>

#include "api/names.h"
#include "io/dumps/conform.h"
#include "oracle/base/memory.h"

typedef struct matching {
    const hu_job *job;
    const hu_graph *graph;
    const hu_argument *got;
    const hu_tensor_list *tensors;
    hu_runner *runner;
    hu_near_names near;
} matching;

static int made_value_named(const matching *all, const char *name)
{
    int value = hu_value_named(all->job, all->graph, name);
    if (value == HU_NONE)
        value = hu_value_nearly_named(&all->near, name);
    return value != HU_NONE && all->graph->values[value].producer != HU_NONE ? value : HU_NONE;
}

/* A file of one nameless tensor is what its own name or its label says, else the first output. */
static int value_of_lone_tensor(const matching *all)
{
    const char *source = all->got->source ? all->got->source : "";
    const char *file = strrchr(source, '/') ? strrchr(source, '/') + 1 : source;
    const char *ending = strrchr(file, '.');
    hu_list_text stem;
    snprintf(stem.text, sizeof stem.text, "%.*s", ending ? (int)(ending - file) : -1, file);
    int value = all->got->name ? made_value_named(all, all->got->name) : HU_NONE;
    if (value == HU_NONE)
        value = made_value_named(all, stem.text);
    return value != HU_NONE || all->graph->outputs.count == 0 ? value
                                                              : all->graph->outputs.items[0];
}

static int value_by_place(const matching *all, const hu_named_tensor *member)
{
    const hu_indices *outputs = &all->graph->outputs;
    const bool is_operator = !all->graph->file;
    if (all->tensors->count == 1 && (!member->name[0] || is_operator))
        return value_of_lone_tensor(all);
    const int position = hu_position_in_name(member->name, "output");
    /* For an operator, several nameless arrays are more likely its inputs and then its output. */
    if (position != HU_NONE && position < outputs->count &&
        (!is_operator || member->name[0] == 'o' || all->tensors->count == (size_t)outputs->count))
        return outputs->items[position];
    return hu_value_nearly_named(&all->near, member->name);
}

/* Results on other inputs or weights would all be judged wrong. */
static hu_status check_input(const matching *all, const hu_named_tensor *member, hu_tensor *input,
                             bool is_constant)
{
    hu_context *ctx = all->job->ctx;
    hu_tensor *tensors[3] = {NULL};
    hu_comparison comparison = {0};
    hu_status status =
        hu_conform(ctx, member, &(hu_type){true, true, input->dtype, input->shape}, &tensors[0]);
    const bool comparable = status == HU_OK && tensors[0]->dtype == input->dtype;
    const bool same_shape = comparable && hu_shape_equal(&tensors[0]->shape, &input->shape);
    if (same_shape)
        status = hu_tensor_dense(ctx, tensors[0], &tensors[1]);
    if (same_shape && status == HU_OK)
        status = hu_tensor_dense(ctx, input, &tensors[2]);
    if (same_shape && status == HU_OK)
        status = hu_compare(ctx, tensors[1], tensors[2], &comparison);
    for (size_t i = 0; i < HU_COUNT(tensors); i++)
        hu_tensor_free(tensors[i]);
    if (status == HU_OK && comparable && (!same_shape || comparison.equal < comparison.elements))
        status = hu_fail(
            ctx, HU_INVALID,
            is_constant ? "differs from the model's constant of that name"
                        : "differs from the input of that name, so the dump is of another run");
    return status == HU_OK
               ? HU_OK
               : hu_fail_within(ctx, status, "%s: '%s'", all->runner->source, member->name);
}

static bool is_place(const hu_graph *graph, const char *name)
{
    const int position = hu_position_in_name(name, "output");
    return name[0] == 'o' && position != HU_NONE && position < graph->outputs.count;
}

/* Whether there is an output_K for each place, none is mapped, and they cannot all be names. Keras
 * calls a model's first output "output_1". */
static bool is_numbered(const matching *all)
{
    bool are_names = true;
    int places = 0;
    for (size_t i = 0; i < all->tensors->count; i++) {
        const char *name = all->tensors->items[i].name;
        hu_list_text plain;
        snprintf(plain.text, sizeof plain.text, "output_%d", hu_position_in_name(name, "output"));
        if (!is_place(all->graph, name) || strcmp(name, plain.text) != 0)
            continue;
        const int value = hu_graph_find(all->graph, name);
        if (hu_value_named(all->job, all->graph, name) != value)
            return false;
        are_names &= value != HU_NONE;
        places++;
    }
    return places >= all->graph->outputs.count && !are_names;
}

static hu_status match_names(const matching *all, bool *is_matched)
{
    const hu_named_tensor **dumped = all->runner->dumped;
    const bool by_place = is_numbered(all);
    for (size_t i = 0; i < all->tensors->count; i++) {
        const hu_named_tensor *member = &all->tensors->items[i];
        const int value = hu_value_named(all->job, all->graph, member->name);
        /* An operator's only result may have been saved under any name. */
        if (value == HU_NONE || (by_place && is_place(all->graph, member->name)) ||
            (!all->graph->file && all->graph->values[value].producer == HU_NONE))
            continue;
        if (dumped[value])
            return hu_fail(all->job->ctx, HU_INVALID, "%s: both '%s' and '%s' are the tensor '%s'",
                           all->runner->source, dumped[value]->name, member->name,
                           all->graph->values[value].name);
        dumped[value] = member;
        is_matched[i] = true;
    }
    for (size_t i = 0; i < all->tensors->count; i++) {
        const hu_named_tensor *member = &all->tensors->items[i];
        if (is_matched[i] || member->side == HU_SIDE_INPUT)
            continue;
        const int value = value_by_place(all, member);
        if (value != HU_NONE && !dumped[value])
            dumped[value] = member;
        else
            HU_TRY(hu_tensor_list_add(all->job->ctx, &all->runner->unmatched, member->name,
                                      member->tensor));
    }
    return HU_OK;
}

static bool is_at_an_end(const hu_graph *graph, int value)
{
    return graph->values[value].is_input || graph->values[value].is_output;
}

hu_status hu_match_dump(const hu_job *job, const hu_bound_job *bound, const hu_argument *got,
                        const hu_tensor_list *tensors, hu_runner *runner)
{
    const hu_graph *graph = bound->graph;
    matching all = {job, graph, got, tensors, runner};
    HU_TRY(hu_check_cut_names(graph, tensors));
    bool *is_matched;
    HU_TRY(hu_alloc_zeroed(job->ctx, (size_t)graph->value_count, sizeof(hu_named_tensor *),
                           &runner->dumped));
    HU_TRY(hu_alloc_zeroed(job->ctx, tensors->count, sizeof *is_matched, &is_matched));
    hu_status status = hu_near_names_new(graph, &all.near);
    if (status == HU_OK)
        status = match_names(&all, is_matched);
    hu_free(job->ctx, all.near.links);
    hu_free(job->ctx, is_matched);
    HU_TRY(status);

    for (int value = 0; value < graph->value_count && graph->file; value++) {
        hu_tensor *given = bound->given[value];
        if (!runner->dumped[value] || !given || !is_at_an_end(graph, value))
            continue;
        const bool is_constant = given == graph->values[value].constant;
        /* A declared precision may have rounded the weights. */
        if (!is_constant || !runner->declaration.precision)
            HU_TRY(check_input(&all, runner->dumped[value], given, is_constant));
    }
    for (int i = 0; i < graph->outputs.count && !graph->file; i++) {
        if (!runner->dumped[graph->outputs.items[i]]) {
            hu_set_no_member_error(job->ctx, runner->source, tensors,
                                   graph->values[graph->outputs.items[i]].name);
            return HU_INVALID;
        }
    }
    return HU_OK;
}
