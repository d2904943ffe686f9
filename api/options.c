/* The options that belong to no one operator: their names, their help, and what they set. */
#include <limits.h>

#include "api/entry.h"
#include "api/job.h"
#include "api/study_options.h"
#include "api/suite.h"
#include "cuda_check/check.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

typedef struct setting {
    const char *group;
    hu_option option;
    hu_status (*set_context)(hu_context *ctx, const char *value); /* it has one of the two */
    hu_status (*set_job)(hu_job *job, const char *value);
} setting;

static hu_status set_engine(hu_context *ctx, const char *value)
{
    int engine;
    HU_TRY(hu_parse_choice(ctx, value, "fast|mpfr", &engine));
    ctx->engine = (hu_engine)engine;
    return HU_OK;
}

static hu_status set_threads(hu_context *ctx, const char *value)
{
    int64_t threads;
    HU_TRY(hu_parse_integer(ctx, value, 1, HU_MAX_THREADS, &threads));
    ctx->threads = (int)threads;
    return HU_OK;
}

static hu_status set_max_memory(hu_context *ctx, const char *value)
{
    return hu_parse_size(ctx, value, &ctx->max_memory);
}

static hu_status set_like(hu_job *job, const char *value)
{
    int dialect;
    HU_TRY(hu_parse_choice(job->ctx, value, HU_DIALECT_NAMES, &dialect));
    hu_job_open_node(job)->dialect = (hu_dialect)dialect;
    return HU_OK;
}

static hu_status set_out_dtype(hu_job *job, const char *value)
{
    hu_node *node = hu_job_open_node(job);
    HU_TRY(hu_parse_dtype(job->ctx, value, &node->out_dtype));
    node->has_out_dtype = true;
    return HU_OK;
}

static hu_status set_seed(hu_job *job, const char *value)
{
    int64_t seed;
    HU_TRY(hu_parse_integer(job->ctx, value, 0, INT64_MAX, &seed));
    job->source_options.seed = (uint64_t)seed;
    return HU_OK;
}

static hu_status set_image_scale(hu_job *job, const char *value)
{
    int scale;
    HU_TRY(hu_parse_choice(job->ctx, value, HU_IMAGE_SCALES, &scale));
    job->source_options.image_scale = (hu_image_scale)scale;
    return HU_OK;
}

static hu_status set_image_channels(hu_job *job, const char *value)
{
    return hu_parse_image_channels(job->ctx, value, &job->source_options.image_channels);
}

static hu_status set_image_layout(hu_job *job, const char *value)
{
    int layout;
    HU_TRY(hu_parse_choice(job->ctx, value, "nchw|nhwc", &layout));
    job->has_layout = true;
    job->source_options.channels_last = layout == HU_CHANNELS_LAST;
    return HU_OK;
}

hu_status hu_replace_string(hu_context *ctx, const char *value, char **string)
{
    char *copy;
    HU_TRY(hu_copy_string(ctx, value, strlen(value), &copy));
    hu_free(ctx, *string);
    *string = copy;
    return HU_OK;
}

hu_status hu_strings_add(hu_context *ctx, hu_strings *strings, const char *value)
{
    HU_TRY(
        hu_reserve(ctx, strings->count + 1, sizeof(char *), &strings->items, &strings->capacity));
    HU_TRY(hu_copy_string(ctx, value, strlen(value), &strings->items[strings->count]));
    strings->count++;
    return HU_OK;
}

static hu_status set_count(hu_job *job, const char *value, int low, int high, int *count)
{
    int64_t number;
    HU_TRY(hu_parse_integer(job->ctx, value, low, high, &number));
    *count = (int)number;
    return HU_OK;
}

static hu_status set_sample(hu_job *job, const char *value)
{
    return set_count(job, value, 0, INT_MAX - 1, &job->sample);
}

static hu_status set_outputs(hu_job *job, const char *value)
{
    if (hu_job_is_model(job))
        return hu_fail(job->ctx, HU_INVALID, "is for an operator; a model names its own outputs");
    return set_count(job, value, 1, HU_MOST_NODE_OUTPUTS, &job->node.output_count);
}

static hu_status set_map(hu_job *job, const char *value)
{
    if (!strchr(value, '='))
        return hu_fail(job->ctx, HU_INVALID, "'%s' is not NAME=TENSOR", value);
    return hu_strings_add(job->ctx, &job->maps, value);
}

static hu_status set_all(hu_job *job, const char *value)
{
    return hu_parse_bool(job->ctx, value, &job->keeps_all);
}

static hu_status set_save_inputs(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->inputs_path);
}

static hu_status set_extract(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->extract_folder);
}

static hu_status set_html(hu_job *job, const char *value)
{
    HU_TRY(hu_replace_string(job->ctx, value, &job->html_path));
    job->wants_page = true;
    return HU_OK;
}

static hu_status set_heatmap(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->heatmap_path);
}

static hu_status set_at(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->element);
}

static hu_status set_other_rows(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->other_rows);
}

static hu_status set_only(hu_job *job, const char *value)
{
    return hu_strings_add(job->ctx, &job->only, value);
}

static hu_status set_order(hu_job *job, const char *value)
{
    return hu_strings_add(job->ctx, &job->orders, value);
}

static hu_status declare(hu_job *job, const char *value, bool is_accumulator)
{
    const char *equals = strrchr(value, '=');
    const char *name = equals ? equals + 1 : value;
    hu_declared declared = {.is_accumulator = is_accumulator};
    hu_dtype dtype;
    if (hu_find_dtype(name, &dtype))
        declared.format = hu_dtype_format(dtype);
    else if (!is_accumulator && hu_same_name(name, hu_tf32.name))
        declared.format = &hu_tf32;
    if (!declared.format)
        return hu_fail(job->ctx, HU_INVALID,
                       "'%s' is not one of %sfloat16|bfloat16|float32|float64", name,
                       is_accumulator ? "" : "tf32|");
    HU_TRY(hu_reserve(job->ctx, job->declared_count + 1, sizeof *job->declared, &job->declared,
                      &job->declared_capacity));
    if (equals)
        HU_TRY(hu_copy_string(job->ctx, value, (size_t)(equals - value), &declared.label));
    job->declared[job->declared_count++] = declared;
    return HU_OK;
}

static hu_status set_precision(hu_job *job, const char *value)
{
    return declare(job, value, false);
}

static hu_status set_accumulate(hu_job *job, const char *value)
{
    return declare(job, value, true);
}

static hu_status set_allow(hu_job *job, const char *value)
{
    hu_cause_id cause;
    HU_TRY(hu_parse_cause(job->ctx, value, &cause));
    job->allowed[cause] = true;
    return HU_OK;
}

static hu_status set_variant(hu_job *job, const char *value)
{
    hu_text_printf(&job->variants, "%s%s", job->variants.data ? "," : "", value);
    return job->variants.status;
}

static hu_status set_save(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->save_folder);
}

static hu_status set_runs(hu_job *job, const char *value)
{
    return set_count(job, value, 2, HU_MOST_RUNS, &job->runs);
}

static hu_status set_figures(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->figures_folder);
}

static hu_status set_column(hu_job *job, const char *value)
{
    return hu_replace_string(job->ctx, value, &job->study.column.column);
}

static const setting settings[] = {
    {"context",
     {"engine", "fast|mpfr", "mpfr is the definition; fast, the default, gives the same bits"},
     set_engine},
    {"context", {"threads", "N", "threads to use; the default is every core"}, set_threads},
    {"context",
     {"max-memory", "SIZE",
      "refuse work that needs more, as in 512M; the default is 7/8 of what there is"},
     set_max_memory},
    {"job",
     {"like", HU_DIALECT_NAMES, "whose defaults apply; PyTorch's unless given"},
     NULL,
     set_like},
    {"job", {"out-dtype", "TYPE", "round the exact value to this float type"}, NULL, set_out_dtype},
    {"job", {"seed", "N", "for generated inputs; 0 unless given"}, NULL, set_seed},
    {"job",
     {"image-scale", HU_IMAGE_SCALES, "samples as x / 255 (the default), x * (1/255), or x"},
     NULL,
     set_image_scale},
    {"job",
     {"image-channels", "keep|grey|rgb|rgba|N", "drop or add transparency, or repeat grey"},
     NULL,
     set_image_channels},
    {"job",
     {"sample", "N", "of inputs that hold several, only this one, from 0"},
     NULL,
     set_sample},
    {"job",
     {"map", "NAME=TENSOR", "a name in the files is this tensor of the model; may be repeated"},
     NULL,
     set_map},
    {"job",
     {"outputs", "N", "how many of an operator's outputs; 1 unless given"},
     NULL,
     set_outputs},
    {"model",
     {"layout", "nchw|nhwc", "of a model's images; its inputs' shapes decide unless given"},
     NULL,
     set_image_layout},
    {"eval", {"all", NULL, "also write every intermediate tensor"}, NULL, set_all},
    {"eval",
     {"save-inputs", "FILE", "write the inputs too; .json is Polygraphy's"},
     NULL,
     set_save_inputs},
    {"eval", {"at", "[TENSOR:]I,J,...", "show one exact value; -o may be left out"}, NULL, set_at},
    {"eval",
     {"order", "[NODE=]NAME|FILE", "sum in this order, instead of rounding once"},
     NULL,
     set_order},
    {"audit",
     {"precision", "[LABEL=]TYPE", "inputs are meant to be tf32, float16, bfloat16 or float32"},
     NULL,
     set_precision},
    {"audit",
     {"accumulate", "[LABEL=]TYPE", "sums are meant to be kept in this type"},
     NULL,
     set_accumulate},
    {"audit",
     {"order", "[NODE=]NAME|FILE", "pass only on the bits of this order"},
     NULL,
     set_order},
    {"audit", {"allow", "CAUSE", "let this cause pass; may be repeated"}, NULL, set_allow},
    {"audit",
     {"extract", "DIR", "write the first failing node there, as an ONNX case"},
     NULL,
     set_extract},
    {"audit",
     {"at", "[TENSOR:]I,J,...", "show one element: its exact value, and each result"},
     NULL,
     set_at},
    {"audit", {"html", "FILE", "write the report as one page, with error maps"}, NULL, set_html},
    {"audit", {"heatmap", "FILE.png", "write the deciding result's error map"}, NULL, set_heatmap},
    {"reveal",
     {"other-rows", "N[,N]", "also try the order with these first lengths of the first input"},
     NULL,
     set_other_rows},
    {"orders",
     {"at", "[TENSOR:]I,J,...", "the element, or just the TENSOR; else one where orders differ"},
     NULL,
     set_at},
    {"orders",
     {"dtype", "TYPE[,TYPE]", "the arithmetic: a float type, e4m3, e5m2 or any eXmY"},
     NULL,
     hu_set_study_formats},
    {"orders",
     {"order", "NAME|FILE", "add this order, and trace and draw it; also '(x0 + x2) + x1'"},
     NULL,
     set_order},
    {"orders",
     {"trace", NULL, "go through the sum step by step, in binary"},
     NULL,
     hu_set_study_trace},
    {"orders",
     {"trace-steps", "N", "trace, and show up to this many steps"},
     NULL,
     hu_set_study_steps},
    {"orders",
     {"shuffles", "N", "how many random orders; up to 1000 unless given"},
     NULL,
     hu_set_study_shuffles},
    {"orders",
     {"html", "FILE", "write the report as one page, with three figures"},
     NULL,
     set_html},
    {"orders", {"figures", "DIR", "write the figures there, as SVG and CSV"}, NULL, set_figures},
    {"orders",
     {"column", "NAME|N|all", "of a text file; positions count from 1"},
     NULL,
     set_column},
    {"orders",
     {"lines", "FIRST:LAST", "of a text file, only these; either may be left out"},
     NULL,
     hu_set_study_lines},
    {"orders",
     {"delimiter", "MARK", "between cells: comma, semicolon, tab, space, bar or none"},
     NULL,
     hu_set_study_delimiter},
    {"orders",
     {"decimal", "point|comma", "the decimal mark, where the numbers do not show it"},
     NULL,
     hu_set_study_decimal},
    {"mark",
     {"only", "GLOB", "only tensors, nodes or types that match; may be repeated"},
     NULL,
     set_only},
    {"gpu",
     {"variant", "NAME[,NAME]", "only these rows; also cudnn, or a pattern such as '*-nhwc'"},
     NULL,
     set_variant},
    {"gpu",
     {"order", "[NODE=]NAME|FILE", "add the row replay, which sums in this order"},
     NULL,
     set_order},
    {"gpu", {"save", "DIR", "write each row's output, and reference.npy, there"}, NULL, set_save},
    {"gpu", {"runs", "N", "how often to run each row; 5 unless given"}, NULL, set_runs},
    {"gpu", {"html", "FILE", "write the report as one page, with error maps"}, NULL, set_html},
    {"gpu", {"heatmap", "FILE.png", "write the deciding result's error map"}, NULL, set_heatmap},
};

const hu_option *hu_option_at(const char *group, size_t index)
{
    for (size_t i = 0; i < HU_COUNT(settings); i++)
        if (strcmp(settings[i].group, group) == 0 && index-- == 0)
            return &settings[i].option;
    const hu_op *op = hu_op_named(group);
    if (!op)
        return hu_suite_option_at(group, index);
    return index < (size_t)op->attribute_count && op->attributes[index].kind != HU_IGNORED
               ? &op->attributes[index].option
               : NULL;
}

/* `job` is NULL where only the context can be set. */
static bool applies(const setting *known, const hu_job *job)
{
    return job ? hu_job_is_model(job) || strcmp(known->group, "model") != 0
               : known->set_context != NULL;
}

static hu_status fail_unknown(hu_context *ctx, hu_job *job, const char *name)
{
    hu_suggestion slip = {.typed = name};
    for (size_t i = 0; i < HU_COUNT(settings); i++)
        if (applies(&settings[i], job))
            hu_suggest(&slip, settings[i].option.name);
    static const char *const callers_own[] = {"output", "got", "json", "help"};
    for (size_t i = 0; i < HU_COUNT(callers_own); i++)
        if (!hu_same_name(name, callers_own[i]))
            hu_suggest(&slip, callers_own[i]);
    const hu_op *op = job ? hu_job_open_node(job)->op : NULL;
    for (int i = 0; op && i < op->attribute_count; i++)
        hu_suggest(&slip, op->attributes[i].option.name);
    return hu_fail(ctx, HU_INVALID, "%s has no option --%s%s%s%s",
                   op                    ? op->name
                   : job && job->is_list ? "a list of numbers"
                   : job                 ? "a model"
                                         : "this command",
                   name, slip.best ? "; did you mean --" : "", slip.best ? slip.best : "",
                   slip.best ? "?" : "");
}

static hu_status set(hu_context *ctx, hu_job *job, const char *name, const char *value)
{
    if (!name || !value)
        return hu_fail(ctx, HU_INVALID, "an option needs a name and a value, not NULL");
    hu_node *node = job ? hu_job_open_node(job) : NULL;
    const int attribute = node && node->op ? hu_op_attribute_named(node->op, name) : -1;
    if (attribute >= 0)
        return hu_value_parse(ctx, &node->op->attributes[attribute], value,
                              &node->attributes[attribute]);
    for (const setting *known = settings; known < settings + HU_COUNT(settings); known++) {
        if (!hu_same_name(name, known->option.name) || !applies(known, job))
            continue;
        const hu_status status =
            known->set_context ? known->set_context(ctx, value) : known->set_job(job, value);
        return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "--%s", known->option.name);
    }
    return fail_unknown(ctx, job, name);
}

hu_status hu_context_set(hu_context *context, const char *name, const char *value)
{
    HU_RETURN_GUARDED(set(context, NULL, name, value));
}

hu_status hu_job_set(hu_job *job, const char *name, const char *value)
{
    HU_RETURN_GUARDED(set(job->ctx, job, name, value));
}
