/* Checks one case. The audit's job is made of the words of the command that is printed, so that the
 * command reproduces it. */
#include <inttypes.h>
#include <sys/stat.h>

#include "api/golden_check.h"
#include "api/ordering.h"
#include "api/runners.h"
#include "api/shell_words.h"
#include "audit/model/layers.h"
#include "golden/formats.h"
#include "io/dumps/conform.h"
#include "io/dumps/file_name.h"
#include "io/input_file.h"

typedef struct trial {
    hu_context *ctx;
    hu_checked_case *checked;
    hu_path folder;
    hu_path results; /* the case's folder among them, whether it exists or not */
    json_t *description;
    hu_answers answers;
    hu_job *job;
    hu_bound_job bound;
    hu_runners runners;
    hu_findings findings;
    const hu_answer *breached; /* the first output that is outside its limits in every reading */
    hu_breach breach;
} trial;

/* With a leading "./" where a character could be taken for a flag, a label or a type. */
static hu_status case_path(hu_context *ctx, const char *root, const char *name, hu_path *path)
{
    hu_path joined;
    HU_TRY(hu_join_path(ctx, root, name, &joined));
    if (root[0] != '/' && (root[0] == '-' || strpbrk(root, "=:(")))
        return hu_join_path(ctx, ".", joined.text, path);
    *path = joined;
    return HU_OK;
}

/* For a name that NAME=SOURCE cannot say. */
static hu_status add_alias(trial *at, const char *alias, const char *name)
{
    hu_text pair = {.ctx = at->ctx};
    hu_text_printf(&pair, "%s=%s", alias, name);
    const hu_status status =
        pair.status == HU_OK ? hu_job_set(at->job, "map", pair.data) : pair.status;
    hu_add_shell_flag(&at->checked->command, "--map", hu_text_string(&pair));
    hu_text_free(&pair);
    return status;
}

static hu_status add_input(trial *at, const json_t *listed, int value)
{
    if (value == HU_NONE)
        return hu_fail(at->ctx, HU_INVALID, "%s: lists an input that the model lacks",
                       at->folder.text);
    const hu_graph_value *input = &at->job->model.values[value];
    hu_text word = {.ctx = at->ctx};
    const char *name = input->name;
    hu_list_text alias;
    if (input->constant && (name[0] == '-' || strpbrk(name, "=:("))) {
        snprintf(alias.text, sizeof alias.text, "default_%d", value);
        HU_TRY(add_alias(at, alias.text, name));
        name = alias.text;
    }
    if (input->constant)
        hu_text_printf(&word, "%s=", name);
    hu_status status = hu_listed_source(at->ctx, at->folder.text, listed, &word);
    if (status == HU_OK) {
        hu_add_shell_word(&at->checked->command, word.data);
        status = hu_job_add_input_source(at->job, word.data);
    }
    hu_text_free(&word);
    return status;
}

/* A folder in ONNX's layout brings its inputs. */
static hu_status start_job(trial *at)
{
    hu_path subject;
    HU_TRY(hu_join_path(at->ctx, at->folder.text, HU_SAMPLE_FOLDER "0", &subject));
    const bool is_whole = hu_is_folder(subject.text);
    if (is_whole)
        subject = at->folder;
    else
        HU_TRY(hu_join_path(at->ctx, at->folder.text, HU_CASE_MODEL, &subject));
    hu_text_printf(&at->checked->command, "halfulp audit");
    hu_add_shell_word(&at->checked->command, subject.text);
    HU_TRY(hu_job_new(at->ctx, subject.text, &at->job));
    const json_t *inputs = json_object_get(at->description, "inputs");
    int cursor = 0;
    for (size_t i = 0; i < json_array_size(inputs) && !is_whole; i++) {
        const json_t *listed = json_array_get(inputs, i);
        HU_TRY(add_input(at, listed, hu_listed_input(&at->job->model, listed, &cursor)));
    }
    if (json_array_size(json_object_get(at->description, "outputs")) !=
        (size_t)at->job->model.outputs.count)
        return hu_fail(at->ctx, HU_INVALID, "%s: lists other outputs than the model has",
                       at->folder.text);
    return hu_job_bind(at->job, (hu_bind_options){0}, &at->bound);
}

static int64_t file_size(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : -1;
}

/* Raw bytes have no shape, so a lone output takes that of the first reading of its size. */
static hu_status find_raw_result(const trial *at, hu_text *source)
{
    hu_path file;
    HU_TRY(hu_join_path(at->ctx, at->results.text, "output_0.bin", &file));
    const json_t *own = json_array_get(json_object_get(at->description, "outputs"), 0);
    for (size_t i = 0; i < at->answers.count && at->job->model.outputs.count == 1; i++) {
        if (file_size(file.text) != (int64_t)hu_tensor_bytes(at->answers.items[i].expected))
            continue;
        json_t *listed = hu_json_merge(
            hu_json_copy(i == 0 ? own : json_array_get(json_object_get(own, "or"), i - 1)),
            json_pack("{s:s}", "file", hu_base_name(file.text)));
        HU_TRY(hu_json_check(at->ctx, listed != NULL));
        const hu_status status = hu_listed_source(at->ctx, at->results.text, listed, source);
        json_decref(listed);
        return status;
    }
    return HU_OK;
}

/* The case's folder, or one file named after the case. Leaves `source` empty if there is neither.
 */
static hu_status find_result(const trial *at, hu_text *source)
{
    static const char *const endings[] = {"npy", "npz", "pb", "safetensors", "json", "bin", "raw",
                                          "NPY", "NPZ", "PB", "SAFETENSORS", "JSON", "BIN", "RAW"};
    if (hu_is_folder(at->results.text)) {
        HU_TRY(find_raw_result(at, source));
        if (source->length == 0)
            hu_text_printf(source, "%s", at->results.text);
    }
    for (size_t i = 0; i < HU_COUNT(endings) && source->length == 0 && source->status == HU_OK;
         i++) {
        hu_text_printf(source, "%s.%s", at->results.text, endings[i]);
        if (file_size(hu_text_string(source)) < 0)
            source->length = 0;
    }
    return source->status;
}

/* A runner that gave no result may have left the reason in error.txt. */
static bool add_runner_message(const trial *at)
{
    char message[HU_SENTENCE_SIZE];
    hu_path path;
    hu_input_file file;
    size_t length = 0;
    if (hu_join_path(at->ctx, at->results.text, "error.txt", &path) != HU_OK ||
        file_size(path.text) < 0 || hu_input_open(at->ctx, path.text, &file) != HU_OK)
        return false;
    if (file.reader.read(&file.reader, message, sizeof message - 1, &length) != HU_OK)
        length = 0;
    hu_input_close(&file);
    while (length > 0 && (unsigned char)message[length - 1] <= ' ')
        length--;
    message[length] = '\0';
    for (char *c = message; (c = strpbrk(c, "\r\n\t"));)
        *c = ' ';
    hu_text_append_clean(&at->checked->reason, length > 0 ? message : "the runner gave no result.");
    return true;
}

/* Takes the context's error as the reason. */
static hu_status give_up(const trial *at, hu_case_status status)
{
    hu_checked_case *checked = at->checked;
    char error[HU_ERROR_SIZE];
    memcpy(error, at->ctx->error, sizeof error);
    checked->verdict = HU_UNCHECKED;
    checked->status = add_runner_message(at) ? HU_CASE_MISSING : status;
    if (checked->reason.length == 0)
        hu_text_append_clean(&checked->reason, error);
    if (checked->status == HU_CASE_MISSING)
        checked->command.length = 0;
    return HU_OK;
}

static void judge_by_limits(trial *at, const hu_answer *own, const hu_tensor *got)
{
    const hu_answer *end = at->answers.items + at->answers.count;
    const hu_answer *nearest = NULL;
    hu_breach least = {0};
    for (const hu_answer *answer = own; answer < end && answer->output == own->output; answer++) {
        const hu_breach breach = hu_answer_judge(answer, got);
        if (!hu_is_breached(&breach))
            return;
        if (!nearest || (least.has_other_shape && !breach.has_other_shape)) {
            nearest = answer;
            least = breach;
        }
    }
    if (!at->breached) {
        at->breached = nearest;
        at->breach = least;
    }
}

static hu_status judge_output(trial *at, const hu_answer *own, const hu_named_tensor *found)
{
    const hu_tensor *expected = own->expected;
    hu_tensor *typed;
    hu_tensor *got;
    HU_TRY(hu_conform(at->ctx, found, &(hu_type){true, true, expected->dtype, expected->shape},
                      &typed));
    const hu_status status =
        typed->dtype == expected->dtype
            ? hu_tensor_dense(at->ctx, typed, &got)
            : hu_fail(at->ctx, HU_INVALID, "is %s, but output %d is %s",
                      hu_dtype_name(typed->dtype), own->output, hu_dtype_name(expected->dtype));
    hu_tensor_free(typed);
    HU_TRY(status);
    judge_by_limits(at, own, got);
    hu_tensor_free(got);
    return HU_OK;
}

/* `failure` is the case's status if this fails. */
static hu_status read_and_judge(trial *at, const char *source, hu_case_status *failure)
{
    *failure = HU_CASE_UNREADABLE;
    HU_TRY(hu_job_add_got_source(at->job, source));
    HU_TRY(hu_read_runners(at->job, &at->bound, &at->runners));
    if (at->runners.labels != 1)
        return hu_fail(at->ctx, HU_INVALID, "%s: holds the results of several runners", source);
    const hu_graph *graph = at->bound.graph;
    for (size_t i = 0; i < at->answers.count; i++) {
        const hu_answer *own = &at->answers.items[i];
        const int value = graph->outputs.items[own->output];
        const hu_named_tensor *found = at->runners.items->dumped[value];
        if (i > 0 && own[-1].output == own->output)
            continue;
        if (!found) {
            *failure = HU_CASE_MISSING;
            return hu_fail(at->ctx, HU_INVALID, "%s: has no tensor named output_%d or '%s'", source,
                           own->output, graph->values[value].name);
        }
        const hu_status status = judge_output(at, own, found);
        if (status != HU_OK)
            return hu_fail_within(at->ctx, status, "%s", source);
    }
    /* Only where an honest order can overflow do the limits admit what that gives. */
    at->runners.items->declaration.allowed[HU_CAUSE_INTERMEDIATE_OVERFLOW] = !at->breached;
    at->findings = (hu_findings){graph};
    return hu_audit_layers(&at->findings, at->bound.given, at->runners.items, 1);
}

static void describe_breach(const trial *at, hu_text *text)
{
    const hu_tensor *expected = at->breached->expected;
    const hu_graph *graph = at->bound.graph;
    hu_text_quote(text, graph->values[graph->outputs.items[at->breached->output]].name);
    if (at->breach.has_other_shape)
        hu_text_printf(text, " has another shape than %s", hu_shape_text(&expected->shape).text);
    else if (at->breach.outside > 0)
        hu_text_printf(
            text, " has %" PRId64 " of %" PRId64 " elements outside the case's limits, from %s on",
            at->breach.outside, hu_answer_elements(at->breached),
            hu_index_text(&expected->shape, at->breach.first).text);
    else
        hu_text_printf(text, " has an RMS error %.3g times the case's limit", at->breach.rms);
}

static hu_status audit_again(trial *at, const hu_ordering *ordering, bool *fails)
{
    hu_findings strict = {at->bound.graph, .orders = ordering->of_node};
    const hu_status status = hu_audit_layers(&strict, at->bound.given, at->runners.items, 1);
    const hu_layer *layer = status == HU_OK ? hu_deciding_layer(&strict, NULL) : NULL;
    *fails = layer && layer->result->verdict >= HU_IMPRECISE;
    hu_findings_free(&strict);
    return status;
}

/* Adds --order for the node that made the breached output, if the audit then fails. */
static hu_status try_exact_order(trial *at, bool *fails)
{
    const hu_graph *graph = at->bound.graph;
    hu_text order = {.ctx = at->ctx};
    if (graph->node_count > 1)
        hu_text_printf(&order,
                       "%s=", graph->values[graph->outputs.items[at->breached->output]].name);
    hu_text_printf(&order, "exact");
    /* NODE ends at the first '=', but may be a pattern. */
    for (char *c = order.data; c && (c = strchr(c, '=')) && strchr(c + 1, '=');)
        *c = '?';
    hu_ordering ordering = {0};
    hu_status status =
        order.status == HU_OK ? hu_job_set(at->job, "order", order.data) : order.status;
    if (status == HU_OK)
        status = hu_job_ordering(at->job, graph, &ordering);
    if (status == HU_OK)
        status = audit_again(at, &ordering, fails);
    if (*fails)
        hu_add_shell_flag(&at->checked->command, "--order", order.data);
    hu_ordering_free(at->ctx, &ordering);
    hu_text_free(&order);
    /* The node may be no sum. */
    return status == HU_INVALID || status == HU_UNSUPPORTED ? HU_OK : status;
}

/* The audit does not know that no order can round, as the limits do, and weighs an RMS otherwise.
 */
static hu_status explain_breach(trial *at)
{
    hu_checked_case *checked = at->checked;
    const hu_answer *answer = at->breached;
    checked->verdict = HU_IMPRECISE;
    describe_breach(at, &checked->reason);
    if (at->breach.outside > 0 && hu_dtype_format(answer->expected->dtype) &&
        hu_answer_width(answer, at->breach.first) == 0)
        hu_text_printf(&checked->reason, ", where every order gives the same bits");
    bool fails = false;
    HU_TRY(try_exact_order(at, &fails));
    hu_text_printf(&checked->reason, "%s",
                   !fails ? "; the audit alone lets that pass."
                   : answer->rule == HU_RULE_RANGE
                       ? "; the command requires every bit, which is more than the limits do."
                       : ".");
    return HU_OK;
}

static hu_status take_causes(hu_checked_case *checked, hu_context *ctx, const hu_result *result)
{
    json_t *all = hu_json_result(ctx, result);
    checked->causes = json_incref(json_object_get(all, "causes"));
    json_decref(all);
    int failed = !checked->causes;
    for (int i = 0; i < result->cause_count && !failed; i++)
        failed = json_object_set_new(
            json_array_get(checked->causes, (size_t)i), "fails",
            json_boolean(result->causes[i].fails && result->verdict >= HU_IMPRECISE));
    return failed ? hu_out_of_memory(ctx) : HU_OK;
}

/* The readings that the audit knows have passed already. That leaves the mean of nothing, for which
 * the specification gives no value: the limits admit any, and the audit only NaN. */
static bool fails_on_open_point(const trial *at, const hu_result *result)
{
    if (at->breached || result->outside_bound == 0 ||
        result->outside_bound != result->comparison.nan_mismatches)
        return false;
    const json_t *marks = json_object_get(at->checked->entry, "open");
    for (size_t i = 0; i < json_array_size(marks); i++) {
        const char *mark = json_string_value(json_array_get(marks, i));
        if (mark && strcmp(mark, hu_cause_name(HU_CAUSE_UNSPECIFIED)) == 0)
            return true;
    }
    return false;
}

static hu_status conclude(trial *at)
{
    hu_checked_case *checked = at->checked;
    const hu_layer *layer = hu_deciding_layer(&at->findings, NULL);
    /* Outputs that are only inputs or constants have no node to audit. */
    const hu_result copy = {.tensor = "the result", .reason = "is right in every bit"};
    const hu_result *result = layer ? layer->result : &copy;
    checked->verdict = result->verdict;
    if (at->breached && result->verdict < HU_IMPRECISE) {
        HU_TRY(explain_breach(at));
    } else {
        hu_text_quote(&checked->reason, result->tensor);
        hu_text_printf(&checked->reason, " ");
        hu_render_finding(result, &checked->reason);
        if (layer)
            HU_TRY(take_causes(checked, at->ctx, result));
    }
    checked->status = checked->verdict <= HU_ROUNDING   ? HU_CASE_PASSED
                      : fails_on_open_point(at, result) ? HU_CASE_OPEN
                                                        : HU_CASE_FAILED;
    if (checked->status == HU_CASE_PASSED)
        checked->command.length = 0;
    else if (!at->breached && hu_result_has_cause(result, HU_CAUSE_INTERMEDIATE_OVERFLOW))
        hu_text_printf(&checked->command, " --allow intermediate-overflow");
    return HU_OK;
}

static int64_t size_of(const trial *at)
{
    const hu_graph *graph = at->bound.graph;
    int64_t size = 0;
    for (int i = 0; i < graph->inputs.count; i++)
        if (at->bound.given[graph->inputs.items[i]])
            size += hu_shape_elements(&at->bound.given[graph->inputs.items[i]]->shape);
    for (size_t i = 0; i < at->answers.count; i++)
        if (i == 0 || at->answers.items[i].output != at->answers.items[i - 1].output)
            size += hu_answer_elements(&at->answers.items[i]);
    return size;
}

static hu_status run(trial *at, const hu_check_request *request, hu_text *source)
{
    hu_context *ctx = at->ctx;
    const char *name = hu_checked_text(at->checked, "name");
    HU_TRY(case_path(ctx, request->folder, name, &at->folder));
    HU_TRY(case_path(ctx, request->results, name, &at->results));
    HU_TRY(hu_check_case_hashes(ctx, at->folder.text, at->checked->entry));
    HU_TRY(hu_read_description(ctx, at->folder.text, &at->description));
    HU_TRY(hu_read_answers(ctx, at->folder.text, at->description, &at->answers));
    HU_TRY(start_job(at));
    at->checked->size = size_of(at);
    HU_TRY(find_result(at, source));
    if (source->length == 0) {
        hu_set_error(ctx, "%s does not exist", at->results.text);
        return give_up(at, HU_CASE_MISSING);
    }
    hu_add_shell_flag(&at->checked->command, "--got", source->data);
    hu_case_status failure;
    const hu_status status = read_and_judge(at, source->data, &failure);
    return status == HU_OK                                    ? conclude(at)
           : status == HU_CANCELLED || ctx->shortage != HU_OK ? status
                                                              : give_up(at, failure);
}

hu_status hu_check_golden_case(hu_context *ctx, const hu_check_request *request,
                               hu_checked_case *checked)
{
    trial at = {ctx, checked, .bound = {.single = {.ctx = ctx}}};
    hu_text source = {.ctx = ctx};
    const hu_status status = run(&at, request, &source);
    hu_text_free(&source);
    hu_findings_free(&at.findings);
    hu_runners_free(ctx, &at.runners);
    if (at.bound.graph)
        hu_bound_job_release(&at.bound);
    hu_job_free(at.job);
    hu_answers_free(ctx, &at.answers);
    json_decref(at.description);
    HU_TRY(status);
    return checked->reason.status != HU_OK ? checked->reason.status : checked->command.status;
}
