/* The inputs of the subject "numbers": typed, in text files, or in tensors. */
#include <ctype.h>
#include <sys/stat.h>

#include "api/study_subject.h"
#include "audit/report.h"
#include "io/foreign.h"
#include "io/formats.h"
#include "io/numbers/spelling.h"
#include "io/onnx/onnx.h"
#include "io/path.h"
#include "io/recipe.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"
#include "oracle/convert.h"

/* What a word stands for, if not for numbers that have been read already. */
typedef struct content {
    hu_dump dump;
    hu_tensor *model; /* the file's bytes */
} content;

/* JSON with names in it is Polygraphy's, or no list of numbers. */
static bool is_list_of_numbers(const hu_input_file *file)
{
    size_t at = 0;
    while (at < file->head_size && file->head[at] && strchr("[ \t\r\n\ufeff", file->head[at]))
        at++;
    const bool has_names = at < file->head_size && file->head[at] == '{' &&
                           memchr(file->head + at, '"', file->head_size - at);
    return hu_is_text(file->head, file->head_size) && !has_names;
}

/* A pipe can be read only once, so whatever it holds is read now. */
static hu_status read_file(const hu_job *job, size_t position, hu_numbers *numbers, content *found)
{
    hu_context *ctx = job->ctx;
    const hu_file_source source = {job->inputs.items[position].source, .takes_untyped = true,
                                   .model = position == 0 ? &found->model : NULL};
    const char *name = hu_is_standard_input(source.path) ? "standard input" : source.path;
    hu_source_options options;
    HU_TRY(hu_job_source_options(job, position, &options));
    hu_input_file file;
    hu_status status = hu_input_open(ctx, source.path, &file);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "%s", name);
    hu_bytes bytes = {0};
    const bool is_list = is_list_of_numbers(&file);
    status = is_list ? hu_refuse_foreign(ctx, file.head, file.head_size, HU_WANT_NUMBERS)
                     : hu_read_open_file(&file, &source, &options, &found->dump);
    if (is_list && status == HU_OK)
        status = hu_input_read_all(&file, &bytes);
    hu_input_close(&file);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "%s", name);
    if (is_list)
        status = hu_read_numbers(&bytes, name, &job->study.column, numbers);
    hu_free(ctx, bytes.data);
    return status;
}

/* "1.5x" is a slip in a number, and "2024.csv" a file that is missing. */
static bool is_typed(const char *word)
{
    const char *dot = strrchr(word, '.');
    if (strchr(word, '/') ||
        (dot && isalpha((unsigned char)dot[1]) && isalpha((unsigned char)dot[2])))
        return strspn(word, "0123456789+-./") == strlen(word) &&
               isdigit((unsigned char)word[word[0] == '-']);
    return !isalpha((unsigned char)word[0]) || strpbrk(word, " ,");
}

static hu_status read_source(const hu_job *job, size_t position, content *found)
{
    hu_source_options options;
    HU_TRY(hu_job_source_options(job, position, &options));
    return hu_job_read(job, &job->inputs.items[position], &options, &found->dump);
}

static hu_status pick_tensor(hu_context *ctx, const hu_argument *argument, const hu_dump *dump,
                             hu_tensor **tensor)
{
    const hu_tensor_list *members = &dump->batches->tensors;
    hu_tensor *found = members->count == 1 && dump->count == 1 ? members->items->tensor
                       : argument->name ? hu_tensor_list_find(members, argument->name)
                                        : NULL;
    if (members->count == 1 && members->items->is_untyped)
        return hu_fail(ctx, HU_INVALID, "%s: give its type and shape, as in %s:float32:1000",
                       argument->source, argument->source);
    if (!found)
        return hu_fail(ctx, HU_INVALID, "%s: name one of its tensors, as in NAME=%s",
                       argument->source ? argument->source : "the input",
                       argument->source ? argument->source : "FILE");
    return hu_tensor_dense(ctx, found, tensor);
}

/* Exactly, and so in hexadecimal. */
static hu_status spell_tensor(const hu_tensor *tensor, hu_numbers *numbers)
{
    const size_t size = hu_dtype_size(tensor->dtype);
    for (int64_t i = 0; i < hu_shape_elements(&tensor->shape); i++, numbers->count++) {
        if (hu_dtype_format(tensor->dtype))
            hu_text_printf(&numbers->spellings, "%a\n",
                           hu_load_real(tensor->data, tensor->dtype, i));
        else if (tensor->dtype == HU_BOOL)
            hu_text_printf(&numbers->spellings, "%d\n", hu_load_bits(tensor->data, size, i) != 0);
        else
            hu_text_printf(&numbers->spellings, "%s\n",
                           hu_value_text(tensor->dtype, hu_load_bits(tensor->data, size, i)).text);
        HU_TRY(hu_check_cancelled(numbers->spellings.ctx));
    }
    return numbers->spellings.status;
}

static hu_status fail_word(hu_context *ctx, const char *word)
{
    hu_suggestion slip = {.typed = word};
    for (size_t i = 0; hu_op_at(i); i++)
        if (hu_op_at(i)->kind == HU_KIND_SUM)
            hu_suggest(&slip, hu_op_at(i)->name);
    return hu_fail(ctx, HU_INVALID, "'%s' is not a number, a file or an operator%s%s%s", word,
                   slip.best ? "; did you mean " : "", slip.best ? slip.best : "",
                   slip.best ? "?" : "");
}

/* A number comes before a file's name, which "./" forces. */
static hu_status read_word(const hu_job *job, size_t position, hu_numbers *numbers, content *found)
{
    const char *word = job->inputs.items[position].source;
    struct stat about = {0};
    if (strcmp(word, "+") == 0)
        return HU_OK;
    if (hu_is_number((hu_cell){word, strlen(word)}, 0))
        return hu_read_typed_numbers(word, &job->study.column, numbers);
    if (hu_is_standard_input(word) || (stat(word, &about) == 0 && !S_ISDIR(about.st_mode)))
        return read_file(job, position, numbers, found);
    if (!S_ISDIR(about.st_mode) && is_typed(word) && !strchr(word, ':'))
        return hu_read_typed_numbers(word, &job->study.column, numbers);
    return S_ISDIR(about.st_mode) || strpbrk(word, "./:") || hu_recipe_kind_length(word) > 0
               ? read_source(job, position, found)
               : fail_word(job->ctx, word);
}

/* The first input turned out to be a model, and the others are its inputs. */
static hu_status become_model(hu_job *job, hu_tensor *bytes)
{
    hu_argument *first = job->inputs.items;
    job->model.file = bytes;
    const hu_status status = hu_read_model_bytes(first->source, &job->model);
    if (status != HU_OK) {
        hu_graph_free(&job->model);
        job->model = (hu_graph){.ctx = job->ctx};
        return hu_fail_within(job->ctx, status, "%s", first->source);
    }
    hu_free(job->ctx, first->name);
    hu_free(job->ctx, first->source);
    memmove(first, first + 1, --job->inputs.count * sizeof *first);
    job->is_list = false;
    return HU_OK;
}

static hu_status read_input(hu_job *job, size_t position, hu_study_subject *subject)
{
    const hu_argument *argument = &job->inputs.items[position];
    content found = {0};
    hu_status status = argument->source ? read_word(job, position, &subject->numbers, &found)
                                        : read_source(job, position, &found);
    if (found.model)
        status = become_model(job, found.model);
    else if (status == HU_OK && found.dump.count > 0)
        status = pick_tensor(job->ctx, argument, &found.dump, &subject->tensor);
    hu_dump_free(job->ctx, &found.dump);
    return status;
}

static hu_status read_inputs(hu_job *job, hu_study_subject *subject)
{
    for (size_t i = 0; job->is_list && i < job->inputs.count; i++) {
        HU_TRY(read_input(job, i, subject));
        if (!subject->tensor || (job->inputs.count == 1 && hu_dtype_format(subject->tensor->dtype)))
            continue;
        HU_TRY(spell_tensor(subject->tensor, &subject->numbers));
        hu_tensor_free(subject->tensor);
        subject->tensor = NULL;
    }
    return HU_OK;
}

hu_status hu_study_numbers(hu_job *job, hu_study_subject *subject, hu_study *study)
{
    subject->numbers = (hu_numbers){{job->ctx}, .notes = {job->ctx}};
    HU_TRY(read_inputs(job, subject));
    if (!job->is_list)
        return hu_study_element(job, subject, study);
    if (job->element)
        return hu_fail(job->ctx, HU_INVALID,
                       "--at is for an operator or a model; a list has one sum");
    if (job->node.has_out_dtype)
        return hu_fail(job->ctx, HU_INVALID,
                       "--out-dtype is for an operator or a model; give --dtype");
    const hu_column_options *column = &job->study.column;
    if (!subject->numbers.notes.data && (column->column || column->first_line || column->last_line))
        return hu_fail(job->ctx, HU_INVALID, "--column and --lines are for a text file");
    study->remarks = subject->numbers.notes.data;
    if (!subject->tensor) {
        study->numbers = &subject->numbers;
        return HU_OK;
    }
    subject->meaning.sum = hu_sum_of(subject->tensor, NULL, NULL);
    hu_sum_add_term_axis(&subject->meaning.sum, hu_shape_elements(&subject->tensor->shape), 1, 0);
    study->sum = &subject->meaning.sum;
    study->format = hu_dtype_format(subject->tensor->dtype);
    return HU_OK;
}
