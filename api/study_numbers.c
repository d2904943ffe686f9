/* The inputs of the subject "numbers": typed, in text files, or in tensors. */
#include <assert.h>
#include <ctype.h>
#include <sys/stat.h>

#include "api/study_subject.h"
#include "audit/report.h"
#include "io/numbers/spelling.h"
#include "io/recipe.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"
#include "oracle/convert.h"

/* Leaves *is_text false for a file that is read as a SOURCE. A pipe can be read only once. */
static hu_status read_text(const hu_job *job, const char *path, bool is_regular,
                           hu_numbers *numbers, bool *is_text)
{
    const bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    hu_input_file file;
    hu_bytes bytes = {0};
    hu_status status = hu_input_open(job->ctx, is_standard ? "/dev/stdin" : path, &file);
    if (status == HU_OK) {
        *is_text = hu_is_text(file.head, file.head_size);
        status = *is_text ? hu_input_read_all(&file, &bytes)
                 : is_regular
                     ? HU_OK
                     : hu_fail(job->ctx, HU_INVALID, "is not text; give a tensor as a file");
        hu_input_close(&file);
    }
    if (status != HU_OK)
        return hu_fail_within(job->ctx, status, "%s", name);
    if (*is_text)
        status = hu_read_numbers(&bytes, name, &job->study.column, numbers);
    hu_free(job->ctx, bytes.data);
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

static hu_status read_tensor(const hu_job *job, size_t position, hu_tensor **tensor)
{
    const hu_argument *argument = &job->inputs.items[position];
    hu_source_options options;
    HU_TRY(hu_job_source_options(job, position, &options));
    hu_dump dump = {0};
    hu_status status = hu_job_read(job, argument, &options, &dump);
    const hu_tensor_list *members = status == HU_OK ? &dump.batches->tensors : NULL;
    hu_tensor *found = !members                                 ? NULL
                       : members->count == 1 && dump.count == 1 ? members->items->tensor
                       : argument->name ? hu_tensor_list_find(members, argument->name)
                                        : NULL;
    if (members && members->count == 1 && members->items->is_untyped)
        status = hu_fail(job->ctx, HU_INVALID, "%s: give its type and shape, as in %s:float32:1000",
                         argument->source, argument->source);
    else if (members && !found)
        status = hu_fail(job->ctx, HU_INVALID, "%s: name one of its tensors, as in NAME=%s",
                         argument->source ? argument->source : "the input",
                         argument->source ? argument->source : "FILE");
    else if (members)
        status = hu_tensor_dense(job->ctx, found, tensor);
    hu_dump_free(job->ctx, &dump);
    return status;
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

/* Leaves *is_read false for a tensor. A number comes before a file's name, which "./" forces. */
static hu_status read_word(const hu_job *job, const char *word, hu_numbers *numbers, bool *is_read)
{
    struct stat about = {0};
    *is_read = true;
    if (strcmp(word, "+") == 0)
        return HU_OK;
    if (hu_is_number((hu_cell){word, strlen(word)}, 0))
        return hu_read_typed_numbers(word, &job->study.column, numbers);
    if (strcmp(word, "-") == 0 || (stat(word, &about) == 0 && !S_ISDIR(about.st_mode)))
        return read_text(job, word, S_ISREG(about.st_mode), numbers, is_read);
    if (!S_ISDIR(about.st_mode) && is_typed(word) && !strchr(word, ':'))
        return hu_read_typed_numbers(word, &job->study.column, numbers);
    *is_read = false;
    return S_ISDIR(about.st_mode) || strpbrk(word, "./:") || hu_recipe_kind_length(word) > 0
               ? HU_OK
               : fail_word(job->ctx, word);
}

static hu_status read_inputs(const hu_job *job, hu_study_subject *subject)
{
    for (size_t i = 0; i < job->inputs.count; i++) {
        const char *word = job->inputs.items[i].source;
        bool is_read = false;
        if (word)
            HU_TRY(read_word(job, word, &subject->numbers, &is_read));
        if (is_read)
            continue;
        HU_TRY(read_tensor(job, i, &subject->tensor));
        assert(subject->tensor);
        if (job->inputs.count == 1 && hu_dtype_format(subject->tensor->dtype))
            return HU_OK;
        HU_TRY(spell_tensor(subject->tensor, &subject->numbers));
        hu_tensor_free(subject->tensor);
        subject->tensor = NULL;
    }
    return HU_OK;
}

hu_status hu_study_numbers(const hu_job *job, hu_study_subject *subject, hu_study *study)
{
    if (job->element)
        return hu_fail(job->ctx, HU_INVALID,
                       "--at is for an operator or a model; a list has one sum");
    if (job->node.has_out_dtype)
        return hu_fail(job->ctx, HU_INVALID,
                       "--out-dtype is for an operator or a model; give --dtype");
    subject->numbers = (hu_numbers){{job->ctx}, .notes = {job->ctx}};
    HU_TRY(read_inputs(job, subject));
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
