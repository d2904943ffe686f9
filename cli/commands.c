#include "cli/commands.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/golden.h"

hu_status usage_error(invocation *call, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(call->usage_error, sizeof call->usage_error, format, values);
    va_end(values);
    return HU_INVALID;
}

static bool owns(const command *owner, const char *name)
{
    return (owner->own_flag && strcmp(owner->own_flag->name, name) == 0) ||
           (owner->has_options && find_option(owner->name, name));
}

/* Passes every flag on but the command's own. `job` is NULL for a command without a subject. */
static hu_status set_flags(invocation *call, hu_job *job)
{
    if (call->given->self_test && !owns(call->command, "self-test"))
        return usage_error(call, "--self-test belongs to gpu, not to %s", call->command->name);
    for (int i = 0; i < call->given->flag_count; i++) {
        const flag *given = &call->given->flags[i];
        const hu_option *own = call->command->own_flag;
        if (own && strcmp(own->name, given->name) == 0)
            continue;
        for (size_t c = 0; command_at(c) && !owns(call->command, given->name); c++)
            if (owns(command_at(c), given->name))
                return usage_error(call, "--%s belongs to %s, not to %s", given->name,
                                   command_at(c)->name, call->command->name);
        if (find_option("reveal", given->name))
            return usage_error(call, "%s has no option --%s", call->command->name, given->name);
        const hu_status status = job ? hu_job_set(job, given->name, given->value)
                                     : hu_context_set(call->context, given->name, given->value);
        if (status != HU_OK)
            return status;
    }
    return HU_OK;
}

hu_status fail_usage(invocation *call, const char *problem)
{
    return usage_error(call, "%s: halfulp %s %s", problem, call->command->name,
                       call->command->usage);
}

/* The inputs are the words from `first` on. */
static hu_status with_subject(invocation *call, const char *subject, int first,
                              hu_status (*run)(invocation *call, hu_job *job))
{
    const arguments *given = call->given;
    /* A model is read at once, and under the limits. */
    hu_status status = HU_OK;
    for (int i = 0; i < given->flag_count && status == HU_OK; i++)
        if (find_option("context", given->flags[i].name))
            status = hu_context_set(call->context, given->flags[i].name, given->flags[i].value);
    hu_job *job = NULL;
    if (status == HU_OK)
        status = hu_job_new(call->context, subject, &job);
    if (status == HU_OK)
        status = set_flags(call, job);
    for (int i = first; i < given->word_count && status == HU_OK; i++)
        status = hu_job_add_input_source(job, given->words[i]);
    if (status == HU_OK)
        status = run(call, job);
    hu_job_free(job);
    return status;
}

static hu_status with_job(invocation *call, hu_status (*run)(invocation *call, hu_job *job))
{
    return call->given->word_count < 2 ? fail_usage(call, "name an operator or a model")
                                       : with_subject(call, call->given->words[1], 2, run);
}

bool is_standard_output(const char *path)
{
    struct stat named;
    struct stat output;
    return strcmp(path, "-") == 0 ||
           (stat(path, &named) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
            named.st_dev == output.st_dev && named.st_ino == output.st_ino &&
            strcmp(path, "/dev/null") != 0);
}

static hu_status write_output(invocation *call, hu_job *job,
                              hu_status (*write)(hu_job *job, const char *path, hu_report **report))
{
    const char *path = NULL;
    bool shows_element = false;
    for (int i = 0; i < call->given->flag_count; i++) {
        shows_element |= strcmp(call->given->flags[i].name, "at") == 0;
        if (strcmp(call->given->flags[i].name, "output") != 0)
            continue;
        if (path)
            return usage_error(call, "-o is given twice");
        path = call->given->flags[i].value;
    }
    if (!path)
        return shows_element ? write(job, NULL, &call->report) : fail_usage(call, "-o is missing");
    call->wrote_standard_output = is_standard_output(path);
    if (call->wrote_standard_output && call->given->json)
        return usage_error(call, "-o %s and --json cannot share standard output", path);
    return write(job, strcmp(path, "-") == 0 ? "/dev/stdout" : path, &call->report);
}

static hu_status evaluate_job(invocation *call, hu_job *job)
{
    return write_output(call, job, hu_job_eval);
}

static hu_status mark_job(invocation *call, hu_job *job)
{
    return write_output(call, job, hu_job_mark);
}

/* A page or a heatmap on standard output takes the report's place. */
static hu_status direct_pictures(invocation *call, hu_job *job)
{
    hu_status status = HU_OK;
    for (int i = 0; i < call->given->flag_count && status == HU_OK; i++) {
        const flag *given = &call->given->flags[i];
        if ((strcmp(given->name, "html") != 0 && strcmp(given->name, "heatmap") != 0) ||
            !is_standard_output(given->value))
            continue;
        if (call->given->json || call->wrote_standard_output)
            return usage_error(call, "--%s %s cannot share standard output", given->name,
                               given->value);
        call->wrote_standard_output = true;
        status = hu_job_set(job, given->name, "/dev/stdout");
    }
    return status;
}

static hu_status audit_job(invocation *call, hu_job *job)
{
    hu_status status = direct_pictures(call, job);
    for (int i = 0; i < call->given->flag_count && status == HU_OK; i++)
        if (strcmp(call->given->flags[i].name, "got") == 0)
            status = hu_job_add_got_source(job, call->given->flags[i].value);
    return status == HU_OK ? hu_job_audit(job, &call->report) : status;
}

static hu_status shape_job(invocation *call, hu_job *job)
{
    return hu_job_shape(job, &call->report);
}

static hu_status run_eval(invocation *call)
{
    return with_job(call, evaluate_job);
}

static hu_status run_audit(invocation *call)
{
    return with_job(call, audit_job);
}

static hu_status run_shape(invocation *call)
{
    return with_job(call, shape_job);
}

static hu_status run_mark(invocation *call)
{
    return with_job(call, mark_job);
}

static hu_status gpu_job(invocation *call, hu_job *job)
{
    const hu_status status = direct_pictures(call, job);
    return status == HU_OK ? hu_job_gpu(job, &call->report) : status;
}

static hu_status run_gpu(invocation *call)
{
    if (!call->given->self_test)
        return with_job(call, gpu_job);
    if (call->given->word_count > 1)
        return usage_error(call, "--self-test takes no operator or input");
    const hu_status status = set_flags(call, NULL);
    return status == HU_OK ? hu_gpu_self_test(call->context, &call->report) : status;
}

static hu_status orders_job(invocation *call, hu_job *job)
{
    const hu_status status = direct_pictures(call, job);
    return status == HU_OK ? hu_job_orders(job, &call->report) : status;
}

static bool names_model(const char *word)
{
    const char *ending = strrchr(word, '.');
    struct stat about;
    return (ending && strcasecmp(ending, ".onnx") == 0) ||
           (stat(word, &about) == 0 && S_ISDIR(about.st_mode));
}

static hu_status run_orders(invocation *call)
{
    const arguments *given = call->given;
    if (given->word_count < 2)
        return fail_usage(call,
                          "give numbers, a file of them or - for standard input, or a subject");
    const char *word = given->words[1];
    hu_report *description = NULL;
    const hu_status as_operator = hu_describe_operator(call->context, word, &description);
    hu_report_free(description);
    if (as_operator == HU_NO_MEMORY || as_operator == HU_LIMIT)
        return as_operator;
    return as_operator == HU_OK || strcmp(word, "numbers") == 0 || names_model(word)
               ? with_job(call, orders_job)
               : with_subject(call, "numbers", 1, orders_job);
}

static hu_status run_diff(invocation *call)
{
    const hu_status status = set_flags(call, NULL);
    if (status != HU_OK)
        return status;
    if (call->given->word_count != 3)
        return fail_usage(call, "give two files");
    return hu_diff(call->context, call->given->words[1], call->given->words[2], &call->report);
}

static hu_status run_ops(invocation *call)
{
    const hu_status status = set_flags(call, NULL);
    if (status != HU_OK)
        return status;
    if (call->given->word_count > 2)
        return fail_usage(call, "give one name at most");
    return hu_describe_operator(call->context, call->given->words[1], &call->report);
}

static const hu_option output_flag = {
    "output", "FILE",
    "or -o: .npy, .npz, .bin, .pb, .safetensors, .json, FOLDER/, or - for standard output"};
static const hu_option model_flag = {"output", "MODEL", "or -o: the model to write"};
static const hu_option got_flag = {"got", "[LABEL=]FILE",
                                   "a result or a dump of layers; may be repeated"};

static const hu_option self_test_flag = {
    "self-test", NULL, "in place of a SUBJECT, check halfulp's kernels bit for bit"};

static const command commands[] = {
    {.name = "eval",
     .usage = "SUBJECT [INPUT...] -o FILE",
     .summary = "write the correctly rounded outputs",
     .example = "conv2d photo.jpg w.npy --stride 2 --padding same -o y.npy",
     .takes_subject = true,
     .has_options = true,
     .own_flag = &output_flag,
     .run = run_eval},
    {.name = "audit",
     .usage = "SUBJECT [INPUT...] --got [LABEL=]FILE",
     .summary = "judge outputs made elsewhere",
     .example = "avg_pool2d x.npy --kernel 3 --stride 2 --ceil-mode --got tvm=y.npy",
     .takes_subject = true,
     .judges = true,
     .has_options = true,
     .own_flag = &got_flag,
     .run = run_audit},
    {.name = "gpu",
     .usage = "SUBJECT [INPUT...]",
     .summary = "run on the GPU, and judge the outputs",
     .example = "conv2d normal:8x64x56x56 normal:64x64x3x3 --padding 1",
     .takes_subject = true,
     .judges = true,
     .has_options = true,
     .own_flag = &self_test_flag,
     .run = run_gpu},
    {.name = "orders",
     .usage = "NUMBER... | FILE | SUBJECT [INPUT...]",
     .summary = "show what reordering does to a sum",
     .example = "1e8 1 -1e8 --trace",
     .takes_subject = true,
     .has_options = true,
     .run = run_orders},
    {.name = "shape",
     .usage = "SUBJECT [INPUT...]",
     .summary = "show the shape and padding arithmetic",
     .example = "conv2d normal:1x3x300x300 normal:8x3x3x3 --stride 2 --padding same",
     .takes_subject = true,
     .run = run_shape},
    {.name = "diff",
     .usage = "FILE FILE",
     .summary = "ULP distance between two files",
     .example = "golden.npy y.npy",
     .judges = true,
     .run = run_diff},
    {.name = "mark",
     .usage = "MODEL -o MODEL",
     .summary = "expose a model's layers as outputs",
     .example = "gpt2.onnx --only '*/attn/*' -o marked.onnx",
     .has_options = true,
     .own_flag = &model_flag,
     .run = run_mark},
    {.name = "golden",
     .usage = "make|verify|check|merge ...",
     .summary = "suites of cases to test a kernel by",
     .example = "make core -o cases",
     .run = run_golden_without_action},
    {.name = "ops",
     .usage = "[NAME]",
     .summary = "list the operators, or one's flags",
     .example = "conv2d",
     .run = run_ops},
};

const command *command_at(size_t index)
{
    return index < sizeof commands / sizeof *commands ? &commands[index] : NULL;
}

const command *command_named(const char *name)
{
    size_t index = 0;
    while (command_at(index) && strcmp(command_at(index)->name, name) != 0)
        index++;
    return command_at(index);
}
