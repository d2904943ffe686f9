/* The summing node and the element that --at asks for, with the node's inputs computed. */
#include "api/study_subject.h"
#include "audit/model/focus.h"
#include "oracle/base/memory.h"

enum { LISTED_SUMS = 6 };

static bool makes_a_sum(const hu_graph_node *node)
{
    return hu_node_sums(node) && node->outputs.items[0] != HU_NONE;
}

/* The tensor of that name, or the output of the node of that name. */
static int find_value(const hu_graph *graph, const char *name)
{
    const int value = hu_graph_find(graph, name);
    if (value != HU_NONE && graph->values[value].producer != HU_NONE)
        return value;
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++)
        if (strcmp(node->name, name) == 0 && node->outputs.count > 0)
            return node->outputs.items[0];
    return HU_NONE;
}

static void list_sums(const hu_graph *graph, int but, hu_text *text)
{
    int count = 0;
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++) {
        if (!makes_a_sum(node) || node->outputs.items[0] == but || count++ >= LISTED_SUMS)
            continue;
        hu_text_printf(text, "%s", count > 1 ? ", " : "");
        hu_text_append_clean(text, graph->values[node->outputs.items[0]].name);
    }
    if (count > LISTED_SUMS)
        hu_text_printf(text, " and %d more", count - LISTED_SUMS);
}

static hu_status fail_no_sum(const hu_graph *graph, int value)
{
    const hu_graph_node *node =
        value == HU_NONE ? NULL : &graph->nodes[graph->values[value].producer];
    if (!graph->file && graph->nodes->node.op->kind == HU_KIND_SUM)
        return hu_fail(graph->ctx, HU_UNSUPPORTED,
                       "%s of integers is the same in any order; give it floats",
                       graph->nodes->name);
    if (!graph->file)
        return hu_fail(graph->ctx, HU_UNSUPPORTED,
                       "%s is no sum of floats, so it has no order; `halfulp ops` lists the sums",
                       graph->nodes->name);
    hu_text others = {graph->ctx};
    list_sums(graph, value, &others);
    if (node)
        hu_set_error(graph->ctx, "'%s' is made by %s, which is no sum of floats%s%s",
                     graph->values[value].name, node->missing ? node->missing : node->type,
                     others.length ? "; --at can name " : "", hu_text_string(&others));
    else
        hu_set_error(graph->ctx, "the model has no node that sums");
    hu_text_free(&others);
    return HU_UNSUPPORTED;
}

/* Without a name it is the first sum. *has_index says whether `focus` has one. */
static hu_status read_request(const hu_job *job, const hu_graph *graph, hu_focus *focus,
                              bool *has_index)
{
    const char *request = job->element;
    *focus = (hu_focus){graph, request ? find_value(graph, request) : HU_NONE};
    /* Tensors of exported models may be named by numbers, so a lone number is an index. */
    const bool is_index = request && request[strspn(request, "0123456789-+, []()")] == '\0';
    *has_index = request && (is_index || focus->value == HU_NONE);
    if (*has_index) {
        focus->value = HU_NONE;
        const hu_status status = hu_focus_read(focus, request);
        if (status != HU_OK)
            return hu_fail_within(job->ctx, status, "--at");
        *has_index = focus->rank > 0;
    }
    for (int n = 0; n < graph->node_count && focus->value == HU_NONE; n++)
        if (makes_a_sum(&graph->nodes[n]))
            focus->value = graph->nodes[n].outputs.items[0];
    return focus->value != HU_NONE &&
                   makes_a_sum(&graph->nodes[graph->values[focus->value].producer])
               ? HU_OK
               : fail_no_sum(graph, focus->value);
}

/* Runs the graph as far as the node, whose inputs the sweep then holds. */
static hu_status find_meaning(hu_study_subject *subject, int value)
{
    const hu_graph *graph = subject->bound.graph;
    if (!graph->file)
        return hu_bound_meaning(&subject->bound, 0, &subject->meaning);
    const int producer = graph->values[value].producer;
    HU_TRY(
        hu_alloc_zeroed(graph->ctx, (size_t)graph->value_count, sizeof(hu_need), &subject->wanted));
    subject->wanted[value] = HU_NEED_ELEMENTS;
    HU_TRY(hu_check_supported(graph, subject->wanted));
    subject->sweep = (hu_sweep){graph, subject->bound.given, subject->wanted};
    HU_TRY(hu_sweep_start(&subject->sweep));
    for (int n = 0; n <= producer; n++)
        HU_TRY(hu_sweep_node(&subject->sweep, n));
    return hu_sweep_meaning(&subject->sweep, 0, &subject->meaning);
}

static hu_status describe(hu_study_subject *subject, int value, int64_t output, int64_t sampled,
                          bool is_asked)
{
    const hu_graph *graph = subject->bound.graph;
    const hu_graph_node *node = &graph->nodes[graph->values[value].producer];
    const hu_shape *shape = &subject->meaning.shape;
    const char *tensor = graph->values[value].name;
    hu_text_printf(&subject->name, "%s%s of %s", tensor,
                   shape->rank > 0 ? hu_index_text(shape, output).text : "",
                   graph->file ? node->type : node->name);
    hu_text *remarks = &subject->remarks;
    if (sampled > 1)
        hu_text_printf(remarks,
                       "Of %d elements tried, the orders differ most on this one; --at I,J,... "
                       "picks another.\n",
                       (int)sampled);
    else if (sampled == 1 && hu_shape_elements(shape) > 1)
        hu_text_printf(remarks, "This is the last element; --at I,J,... picks another.\n");
    hu_text others = {graph->ctx};
    if (!is_asked)
        list_sums(graph, value, &others);
    if (others.length > 0)
        hu_text_printf(remarks, "This is the model's first sum; --at TENSOR picks another: %s.\n",
                       others.data);
    hu_text_free(&others);
    subject->element =
        json_pack("{s:o, s:o, s:i, s:o}", "node", hu_json_string(graph->ctx, node->name), "tensor",
                  hu_json_string(graph->ctx, tensor), "sample", subject->bound.first_sample,
                  "index", hu_json_index(shape, output));
    HU_TRY(subject->name.status);
    HU_TRY(remarks->status);
    return subject->element ? HU_OK : hu_out_of_memory(graph->ctx);
}

hu_status hu_study_element(hu_job *job, hu_study_subject *subject, hu_study *study)
{
    hu_context *ctx = job->ctx;
    const hu_column_options *column = &job->study.column;
    if (column->column || column->delimiter || column->decimal || column->first_line ||
        column->last_line)
        return hu_fail(ctx, HU_INVALID,
                       "--column, --lines, --delimiter and --decimal are for a list of numbers");
    subject->name.ctx = subject->remarks.ctx = ctx;
    subject->is_bound = true;
    HU_TRY(hu_job_bind(job, (hu_bind_options){0}, &subject->bound));
    hu_focus focus;
    bool has_index;
    HU_TRY(read_request(job, subject->bound.graph, &focus, &has_index));
    HU_TRY(find_meaning(subject, focus.value));
    const hu_meaning *meaning = &subject->meaning;
    if (meaning->kind != HU_KIND_SUM || !hu_dtype_format(meaning->dtype))
        return fail_no_sum(subject->bound.graph, focus.value);
    if (hu_shape_elements(&meaning->shape) == 0)
        return hu_fail(ctx, HU_INVALID, "the output is %s, which has no element",
                       hu_shape_text(&meaning->shape).text);
    study->sum = &meaning->sum;
    study->format = hu_dtype_format(meaning->dtype);
    const hu_study_format format =
        job->study.format_count > 0 ? job->study.formats[0] : hu_study_format_of(study->format);
    int64_t sampled = 0;
    if (!has_index)
        HU_TRY(hu_choose_output(ctx, study->sum, &format, &study->output, &sampled));
    else if (hu_focus_locate(&focus, focus.value, &meaning->shape, &study->output) != HU_OK)
        return hu_fail_within(ctx, HU_INVALID, "--at");
    HU_TRY(describe(subject, focus.value, study->output, sampled, job->element));
    study->subject = subject->name.data;
    study->remarks = subject->remarks.data;
    study->element = subject->element;
    return HU_OK;
}
