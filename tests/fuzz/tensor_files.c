/* The targets for files of tensors. What one accepts is evaluated, and written and read again. */
#include <stdio.h>
#include <stdlib.h>

#include "io/dumps/json.h"
#include "io/npy.h"
#include "io/save.h"
#include "io/zip_writer.h"
#include "tests/fuzz/jobs.h"

enum { MOST_EVALUATED = 1024, MOST_TENSORS = 2 };

static void evaluate_tensor(hu_context *ctx, hu_tensor *tensor)
{
    static const struct {
        const char *name;
        int inputs;
    } operators[] = {{"reduce_mean", 1}, {"matmul", 2}, {"tanh", 1}, {"mul", 2}, {"transpose", 1}};
    if (hu_shape_elements(&tensor->shape) > MOST_EVALUATED)
        return;
    for (size_t i = 0; i < HU_COUNT(operators); i++) {
        hu_job *job;
        bool ready = accepted(ctx, hu_job_new(ctx, operators[i].name, &job));
        for (int input = 0; ready && input < operators[i].inputs; input++)
            ready = accepted(ctx, hu_job_add_input(job, NULL, tensor));
        if (ready)
            evaluate_twice(job);
        hu_job_free(job);
    }
}

static void require_round_trip(hu_context *ctx, const hu_tensor_list *tensors, const char *path)
{
    /* A writer may refuse a name that its format cannot hold. */
    if (!accepted(ctx, hu_save(ctx, path, tensors)))
        return;
    hu_dump again = {0};
    if (completed(ctx, hu_read_dump(ctx, path, &(hu_source_options){0}, &again), "reading back"))
        require_same(tensors, &again.batches->tensors, path);
    hu_dump_free(ctx, &again);
}

/* `copy` is NULL for a source that may hold other formats, whose names need not survive. */
static void try_source(hu_context *ctx, const char *source, const char *copy)
{
    hu_dump dump = {0};
    if (accepted(ctx, hu_read_dump(ctx, source, &(hu_source_options){0}, &dump))) {
        require(dump.count > 0, "an accepted source has no batch");
        const hu_tensor_list *tensors = &dump.batches[dump.count - 1].tensors;
        for (size_t i = 0; i < tensors->count && i < MOST_TENSORS; i++)
            evaluate_tensor(ctx, tensors->items[i].tensor);
        if (copy)
            require_round_trip(ctx, tensors, copy);
    }
    hu_dump_free(ctx, &dump);
}

static bool starts_with(const part *file, const char *signature)
{
    return file->size >= strlen(signature) && memcmp(file->data, signature, strlen(signature)) == 0;
}

/* A stream whose size is not known. */
typedef struct pipe_reader {
    hu_reader reader;
    hu_reader *from;
} pipe_reader;

static hu_status read_pipe(hu_reader *self, void *buffer, size_t size, size_t *got)
{
    hu_reader *from = ((pipe_reader *)self)->from;
    return from->read(from, buffer, size, got);
}

static void try_stream(hu_context *ctx, const part *file)
{
    hu_memory_reader from = hu_reader_of_memory(file->data, file->size);
    pipe_reader through = {{read_pipe, HU_UNKNOWN_SIZE}, &from.reader};
    hu_tensor *tensor = NULL;
    const hu_status status = hu_read_npy(ctx, &through.reader, &tensor);
    accepted(ctx, status);
    if (status == HU_OK)
        hu_tensor_free(tensor);
}

/* A second part is what follows the path in the SOURCE, as in ":float16:2x3". */
static void run_npy(hu_context *ctx, const bundle *input)
{
    const part *file = input->parts;
    write_part(file);
    char source[NAME_SIZE + 64];
    const part *suffix = input->count > 1 ? &input->parts[1] : &(part){.data = file->data};
    const int length = snprintf(source, sizeof source, "%s%.*s", file->name, (int)suffix->size,
                                (const char *)suffix->data);
    if (length < (int)sizeof source && !strchr(source, '/'))
        try_source(ctx, source,
                   starts_with(file, HU_NPY_SIGNATURE) && !suffix->size ? "y.npy" : NULL);
    try_stream(ctx, file);
}

static hu_status write_member(hu_context *ctx, const void *subject, hu_writer *writer)
{
    (void)ctx;
    const part *file = subject;
    return writer->write(writer, file->data, file->size);
}

static hu_status write_archive(hu_context *ctx, const void *subject, hu_writer *writer)
{
    const bundle *input = subject;
    hu_zip_member members[MOST_PARTS];
    for (size_t i = 1; i < input->count; i++)
        members[i - 1] = (hu_zip_member){input->parts[i].name, "", write_member, &input->parts[i]};
    return hu_write_zip(ctx, members, input->count - 1, writer);
}

/* Either a whole archive, or its members, which are then zipped with the right sizes and CRCs. */
static void run_npz(hu_context *ctx, const bundle *input)
{
    const part *file = input->parts;
    if (input->count == 1)
        write_part(file);
    else if (!accepted(ctx, hu_write_file(ctx, file->name, write_archive, input)))
        return;
    try_source(ctx, file->name, input->count > 1 || starts_with(file, "PK") ? "y.npz" : NULL);
}

/* Further parts are external data, or with no first part a folder of files, as trtexec dumps. */
static void run_tensor_proto(hu_context *ctx, const bundle *input)
{
    write_bundle(input);
    if (input->parts->size > 0)
        try_source(ctx, input->parts->name, "y.pb");
    else
        try_source(ctx, "./", NULL);
}

/* Either a whole file, or its header and its data, which then get the right length. */
static void run_safetensors(hu_context *ctx, const bundle *input)
{
    part file = input->parts[0];
    uint8_t *joined = NULL;
    if (input->count > 1) {
        const part *data = &input->parts[1];
        const uint64_t length = file.size;
        joined = malloc(sizeof length + file.size + data->size);
        require(joined, "out of memory");
        memcpy(joined, &length, sizeof length);
        memcpy(joined + sizeof length, file.data, file.size);
        memcpy(joined + sizeof length + file.size, data->data, data->size);
        file.data = joined;
        file.size += sizeof length + data->size;
    }
    write_part(&file);
    free(joined);
    try_source(ctx, file.name, "y.safetensors");
}

/* Jansson's parser is a second opinion on ours, but for a byte-order mark and zero bytes. */
static void require_same_json(hu_context *ctx, const part *file)
{
    const char *text = (const char *)file->data;
    json_t *ours;
    const hu_status status = hu_json_load(ctx, text, file->size, &ours);
    json_t *theirs = json_loadb(text, file->size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    if (accepted(ctx, status) && !starts_with(file, "\xef"))
        require(json_equal(ours, theirs), "Jansson reads this JSON otherwise");
    require(status != HU_INVALID || !theirs || memchr(text, 0, file->size),
            "valid JSON is refused");
    json_decref(ours);
    json_decref(theirs);
}

/* It is also matched to a job, as its inputs and as its results. */
static void run_polygraphy(hu_context *ctx, const bundle *input)
{
    const char *path = input->parts->name;
    write_part(input->parts);
    require_same_json(ctx, input->parts);
    try_source(ctx, path, "y.json");
    hu_job *job;
    hu_report *report = NULL;
    if (accepted(ctx, hu_job_new(ctx, "neg", &job)) && give_word(job, "normal:2x3") &&
        accepted(ctx, hu_job_add_got_source(job, path)))
        accepted(ctx, hu_job_audit(job, &report));
    close_report(report);
    hu_job_free(job);
    if (accepted(ctx, hu_job_new(ctx, "neg", &job)) && give_word(job, path))
        evaluate_twice(job);
    hu_job_free(job);
}

const fuzz_target fuzz_npy = {"npy", "x.npy", run_npy};
const fuzz_target fuzz_npz = {"npz", "x.npz", run_npz};
const fuzz_target fuzz_tensor_proto = {"tensor_proto", "x.pb", run_tensor_proto};
const fuzz_target fuzz_safetensors = {"safetensors", "x.safetensors", run_safetensors};
const fuzz_target fuzz_polygraphy = {"polygraphy", "x.json", run_polygraphy};
