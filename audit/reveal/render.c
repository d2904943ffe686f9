#include "audit/reveal/render.h"

#include <inttypes.h>

#include "audit/drawing/tree.h"
#include "audit/reveal/words.h"
#include "io/dumps/json.h"
#include "io/order_file.h"
#include "oracle/base/memory.h"

enum { LINE_WIDTH = 100, LABEL_WIDTH = 13, MOST_TREES_SHOWN = 8 };

static const struct {
    const char *id;
    const char *heading;
} kinds[HU_KERNEL_KINDS] = {
    [HU_KERNEL_TREE] = {"tree"},
    [HU_KERNEL_WIDER] = {"wider-accumulator", "A wider accumulator"},
    [HU_KERNEL_MIXED] = {"mixed-precision", "Mixed precision"},
    [HU_KERNEL_NARROWER] = {"lower-precision", "Lower precision"},
    [HU_KERNEL_COMPENSATED] = {"compensated", "A compensated sum"},
    [HU_KERNEL_EXACT] = {"exact", "An exact sum"},
    [HU_KERNEL_MULTI_TERM] = {"multi-term", "A multi-term adder"},
    [HU_KERNEL_OTHER_ARITHMETIC] = {"other-arithmetic", "Other arithmetic"},
    [HU_KERNEL_VARYING] = {"varying", "A varying order"},
    [HU_KERNEL_DATA_DEPENDENT] = {"data-dependent", "An order that depends on the data"},
    [HU_KERNEL_MANY_TREES] = {"too-many-trees", "Too many trees"},
    [HU_KERNEL_NOT_A_SUM] = {"not-a-sum", "Not this sum"},
    [HU_KERNEL_UNEXPLAINED] = {"unexplained", "Unexplained"},
};

static bool divides(const hu_box *box)
{
    return box->sum.divisor != 1 || box->sum.divide_by_taps;
}

static void label(hu_text *text, const char *name)
{
    hu_text_printf(text, "\n  %-*s", LABEL_WIDTH, name);
}

/* The first line goes on from `column`, and the others start there. A long one is broken. */
static void append_at(hu_text *text, int column, const char *lines)
{
    int indent = 0;
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        const int room = LINE_WIDTH - column - indent;
        for (int cut = room; length > room && cut > 0; cut--)
            length = lines[cut] == ' ' ? cut : length;
        hu_text_printf(text, "%.*s", length, lines);
        if (!lines[length])
            return;
        indent = lines[length] == '\n' ? 0 : indent + (int)strspn(lines, " ");
        hu_text_printf(text, "\n%*s", column + indent, "");
        lines += length + 1;
    }
}

/* Appends its lines, and adds its entry to `trees`. */
static hu_status render_tree(const hu_box *box, const hu_finding *finding, int64_t number,
                             hu_text *text, json_t **trees)
{
    const hu_order *order = &finding->order->order;
    const hu_tree *tree = &order->trees[number];
    const hu_tree_use *use = &finding->uses[number];
    const hu_order_name name = hu_name_of_order(&use->name);
    hu_text parts[] = {{box->ctx}, {box->ctx}, {box->ctx}};
    hu_status status = hu_outline_tree(tree, &parts[0]);
    if (status == HU_OK && hu_box_has(box, HU_ROLE_B) &&
        !hu_box_has_exact_products(box, order->accumulator))
        status = hu_describe_products(tree, order->fused, &parts[1]);
    else if (hu_box_has(box, HU_ROLE_B))
        hu_text_printf(&parts[1], "exact in the accumulator, with or without FMA");
    if (status == HU_OK)
        status = hu_describe_bias(tree, &parts[2]);
    *trees = hu_json_append(
        *trees, json_pack("{s:s?, s:I, s:o, s:s?, s:s?, s:s?}", "name",
                          use->has_name ? name.text : NULL, "outputs", (json_int_t)use->outputs,
                          "first", hu_json_index(&box->shape, use->first), "additions",
                          parts[0].data, "products", parts[1].data, "bias", parts[2].data));
    if (order->tree_count > 1 && number < MOST_TREES_SHOWN)
        hu_text_printf(text, "\n  tree %" PRId64 ", for %" PRId64 " output%s from %s%s%s", number,
                       use->outputs, use->outputs > 1 ? "s" : "",
                       hu_index_text(&box->shape, use->first).text,
                       use->has_name && !finding->has_name ? ", as in " : "",
                       use->has_name && !finding->has_name ? name.text : "");
    static const char *const labels[] = {"  additions", "  products", "  bias"};
    for (size_t i = 0; i < HU_COUNT(parts); i++) {
        if (parts[i].data && number < MOST_TREES_SHOWN) {
            label(text, labels[i] + (order->tree_count > 1 ? 0 : 2));
            append_at(text, 2 + LABEL_WIDTH, parts[i].data);
        }
        status = status == HU_OK ? parts[i].status : status;
        hu_text_free(&parts[i]);
    }
    return status;
}

static void render_choice(const hu_box *box, const hu_stored_order *stored, hu_text *text)
{
    if (stored->order.tree_count > MOST_TREES_SHOWN)
        hu_text_printf(text, "\n  and %" PRId64 " more trees",
                       stored->order.tree_count - MOST_TREES_SHOWN);
    label(text, "choice");
    if (stored->rank == 0) {
        hu_text_printf(text, "the trees repeat every %" PRId64 " outputs",
                       stored->rule.axes->extent);
        return;
    }
    hu_text_printf(text, "by the place along ax%cs ", stored->rule.axis_count > 1 ? 'e' : 'i');
    int64_t strides[HU_MAX_RANK];
    hu_row_major_strides(&box->shape, strides);
    for (int axis = 0, next = 0; axis < box->shape.rank && next < stored->rule.axis_count; axis++)
        if (stored->rule.axes[next].stride == strides[axis])
            hu_text_printf(text, "%s%d", next++ > 0 ? ", " : "", axis);
    hu_text_printf(text, " of an output of just the shape %s", hu_shape_text(&box->shape).text);
}

static json_t *render_other_rows(const hu_finding *finding, hu_text *text)
{
    json_t *list = json_array();
    for (int agrees = 1; agrees >= 0; agrees--) {
        int count = 0;
        for (const hu_other_rows *other = finding->others;
             other < finding->others + finding->other_count; other++) {
            if (other->checked == 0 || (other->matched == other->checked) != agrees)
                continue;
            if (count++ == 0)
                label(text, agrees ? "also" : "but not");
            hu_text_printf(text, "%s%" PRId64, count == 1 ? "with rows = " : ", ", other->rows);
            list = hu_json_append(
                list, json_pack("{s:I, s:b}", "rows", (json_int_t)other->rows, "same", agrees));
        }
        if (count > 0 && !agrees)
            hu_text_printf(text, ", where it takes another order");
    }
    return list;
}

static void render_heading(const hu_box *box, const hu_finding *finding, hu_text *text)
{
    const hu_order *order = &finding->order->order;
    hu_text_printf(text, "A %s of %" PRId64 " %s %s%s%s, in ", divides(box) ? "mean" : "sum",
                   box->terms, box->format->name, hu_box_has(box, HU_ROLE_B) ? "product" : "term",
                   box->terms > 1 ? "s" : "", hu_box_has(box, HU_ROLE_BIAS) ? " and a bias" : "");
    if (order->tree_count == 1)
        hu_text_printf(text, "one fixed tree");
    else
        hu_text_printf(text, "%" PRId64 " fixed trees", order->tree_count);
    if (finding->kind == HU_KERNEL_WIDER)
        hu_text_printf(text, ", with a wider accumulator: %s", order->accumulator->name);
    hu_text_printf(text, ".");
    if (finding->has_name) {
        label(text, "name");
        hu_text_printf(text, "%s", hu_name_of_order(&finding->name).text);
    }
}

static hu_status render_order(const hu_box *box, const hu_finding *finding, hu_text *text,
                              json_t **fields)
{
    const hu_order *order = &finding->order->order;
    const bool multiplies = order->final_step == HU_MULTIPLY_BY_RECIPROCAL;
    render_heading(box, finding, text);
    json_t *trees = json_array();
    hu_status status = HU_OK;
    for (int64_t i = 0; i < order->tree_count && status == HU_OK; i++)
        status = render_tree(box, finding, i, text, &trees);
    if (order->tree_count > 1)
        render_choice(box, finding->order, text);
    if (divides(box)) {
        label(text, "division");
        hu_text_printf(text, "%s",
                       finding->is_final_step_open
                           ? "dividing and multiplying by the reciprocal gave the same bits"
                       : multiplies ? "it multiplies by the rounded reciprocal"
                                    : "it divides, and does not multiply by the reciprocal");
    }
    label(text, "checked");
    hu_text_printf(text, "bit for bit on %" PRId64 " outputs from fresh random inputs of shape %s",
                   finding->checked, hu_shape_text(&box->inputs[0]->shape).text);
    const bool shows_fma =
        hu_box_has(box, HU_ROLE_B) && !hu_box_has_exact_products(box, order->accumulator);
    *fields = json_pack("{s:s, s:o, s:s?, s:o, s:I, s:o}", "accumulator", order->accumulator->name,
                        "fma", shows_fma ? json_boolean(order->fused) : json_null(), "division",
                        !divides(box)                 ? NULL
                        : finding->is_final_step_open ? "either"
                        : multiplies                  ? "multiply"
                                                      : "divide",
                        "trees", trees, "checked", (json_int_t)finding->checked, "other_rows",
                        render_other_rows(finding, text));
    return status;
}

static json_t *common_fields(const hu_box *box, const char *operator_name,
                             const hu_finding *finding)
{
    json_t *shapes = json_array();
    for (int i = 0; i < box->input_count; i++)
        shapes = hu_json_append(shapes, hu_json_shape(&box->inputs[i]->shape));
    if (strcmp(operator_name, "reduce_sum") == 0 || strcmp(operator_name, "reduce_mean") == 0)
        operator_name = divides(box) ? "reduce_mean" : "reduce_sum";
    return json_pack("{s:s, s:s, s:s, s:o, s:I, s:I, s:I}", "kind", kinds[finding->kind].id,
                     "operator", operator_name, "dtype", hu_dtype_name(box->dtype), "shapes",
                     shapes, "terms", (json_int_t)box->terms, "calls", (json_int_t)box->calls,
                     "probes", (json_int_t)box->probes);
}

/* Replaces the report's JSON. */
static hu_status write_file(const hu_finding *finding, const json_t *revealed, hu_report *report)
{
    hu_stored_order *stored = finding->order;
    hu_context *ctx = stored->ctx;
    const hu_order_name name = hu_name_of_order(&finding->name);
    if (finding->has_name)
        HU_TRY(hu_copy_string(ctx, name.text, strlen(name.text), &stored->name));
    HU_TRY(hu_copy_string(ctx, report->text.data, strcspn(report->text.data, "\n"),
                          &stored->description));
    hu_text notes = {ctx};
    hu_text_printf(&notes, "\"revealed\": ");
    hu_status status = hu_json_dump(&notes, revealed, 0) ? notes.status : hu_out_of_memory(ctx);
    hu_text_free(&report->json);
    report->json = (hu_text){ctx};
    if (status == HU_OK)
        status = hu_write_order(stored, notes.data, &report->json);
    hu_text_free(&notes);
    return status;
}

hu_status hu_report_finding(const hu_box *box, const char *operator_name, hu_finding *finding,
                            hu_report **report)
{
    hu_text text = {box->ctx};
    json_t *more = NULL;
    hu_status status = HU_OK;
    if (finding->order) {
        status = render_order(box, finding, &text, &more);
    } else {
        hu_text_printf(&text, "%s; there is no order to replay.\n  ", kinds[finding->kind].heading);
        append_at(&text, 2, hu_text_string(&finding->why));
        more = json_object();
    }
    json_t *revealed =
        hu_json_merge(hu_json_merge(common_fields(box, operator_name, finding), more),
                      json_pack("{s:s}", "text", hu_text_string(&text)));
    hu_text_printf(&text, "\n");
    text.status = status == HU_OK ? text.status : status;
    status = hu_report_new(box->ctx, HU_UNCHECKED, &text, json_pack("{s:O}", "revealed", revealed),
                           report);
    if (status == HU_OK && finding->order)
        status = hu_report_unless_failed(write_file(finding, revealed, *report), report);
    json_decref(revealed);
    return status;
}

hu_status hu_report_tree(const hu_stored_order *stored, int64_t tree, int most_rows,
                         hu_report **report)
{
    hu_context *ctx = stored->ctx;
    const int64_t count = stored->order.tree_count;
    if (tree < 0 || tree >= count)
        return hu_fail(ctx, HU_INVALID,
                       "there is no tree %" PRId64 ": the order has %" PRId64 ", counted from 0",
                       tree, count);
    const hu_drawing drawing = {&stored->trees[tree], most_rows, stored->name};
    hu_text outline = {ctx};
    hu_text text = {ctx};
    hu_status status = hu_outline_tree(drawing.tree, &outline);
    if (status == HU_OK)
        status = hu_draw_tree_text(&drawing, &text);
    text.status = status == HU_OK ? outline.status : status;
    status = hu_report_new(
        ctx, HU_UNCHECKED, &text,
        json_pack("{s:I, s:s}", "trees", (json_int_t)count, "additions", hu_text_string(&outline)),
        report);
    hu_text_free(&outline);
    HU_TRY(status);
    return hu_report_unless_failed(hu_draw_tree_svg(&drawing, &(*report)->html), report);
}
