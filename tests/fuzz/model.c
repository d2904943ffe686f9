/* The target for ONNX models: one that is read is described, shaped, evaluated, audited and marked.
 * Further parts are its external data. */
#include "oracle/base/random.h"
#include "tests/fuzz/jobs.h"

enum { MOST_INPUT_ELEMENTS = 4096, SYMBOLIC_LENGTH = 2 };

/* Small whole numbers serve as indices and lengths. Every fourth float tensor has any bits. */
static void fill(hu_tensor *tensor, uint64_t seed)
{
    const size_t size = hu_dtype_size(tensor->dtype);
    hu_random random = {seed};
    const uint64_t span = tensor->dtype == HU_BOOL ? 2 : 3;
    for (int64_t at = 0; at < hu_shape_elements(&tensor->shape); at++) {
        const uint64_t bits = hu_random_next(&random);
        if (!hu_dtype_format(tensor->dtype))
            hu_store_bits(tensor->data, size, at, bits % span);
        else if (seed % 4 == 0)
            hu_store_bits(tensor->data, size, at, bits);
        else
            hu_store_real(tensor->data, tensor->dtype, at, (double)(int32_t)bits * 0x1p-29);
    }
}

/* An input that is too large or not declared well enough is left out. */
static hu_status add_input(hu_job *job, const hu_graph_value *value, uint64_t seed)
{
    hu_shape shape = value->declared.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] == HU_UNKNOWN_LENGTH)
            shape.dims[axis] = SYMBOLIC_LENGTH;
    if (value->constant || !value->declared.has_dtype)
        return HU_OK;
    HU_TRY(hu_shape_check(job->ctx, &shape));
    if (hu_shape_elements(&shape) > MOST_INPUT_ELEMENTS)
        return HU_OK;
    hu_tensor *tensor;
    HU_TRY(hu_tensor_new(job->ctx, value->declared.dtype, &shape, &tensor));
    fill(tensor, seed);
    const hu_status status = hu_job_add_input(job, value->name, tensor);
    hu_tensor_free(tensor);
    return status;
}

static void ask(hu_job *job, hu_status (*question)(hu_job *, hu_report **))
{
    hu_report *report = NULL;
    accepted(job->ctx, question(job, &report));
    close_report(report);
}

static void require_readable(hu_context *ctx, const char *path)
{
    hu_job *job;
    completed(ctx, hu_job_new(ctx, path, &job), "reading back a marked model");
    hu_job_free(job);
}

static void use_model(hu_job *job, uint64_t seed)
{
    hu_context *ctx = job->ctx;
    ask(job, hu_job_describe);
    ask(job, hu_job_shape);
    hu_report *report = NULL;
    if (accepted(ctx, hu_job_mark(job, "marked.onnx", &report)))
        require_readable(ctx, "marked.onnx");
    close_report(report);
    const hu_graph *graph = &job->model;
    for (int i = 0; i < graph->inputs.count; i++)
        if (!accepted(ctx,
                      add_input(job, &graph->values[graph->inputs.items[i]], seed + (size_t)i)))
            return;
    /* The seed chooses a dump of every layer or of the outputs alone, and now and then a page. */
    if (seed / 8 % 8 == 0)
        hu_job_want_page(job);
    if ((seed / 4 % 2 || give_word(job, "--all")) && evaluate_twice(job))
        audit_outputs(job);
}

static void run_model(hu_context *ctx, const bundle *input)
{
    write_bundle(input);
    hu_job *job;
    if (accepted(ctx, hu_job_new(ctx, input->parts->name, &job)))
        use_model(job, input->parts->size);
    hu_job_free(job);
}

const fuzz_target fuzz_model = {"model", "model.onnx", run_model};
