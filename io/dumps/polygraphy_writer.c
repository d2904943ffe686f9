#include "io/dumps/polygraphy.h"

#include "io/dumps/base64.h"
#include "io/dumps/json.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/torch.h"

#define RUNNER "\"halfulp\""
#define OF_CLASS(name) ", \"polygraphy_class\": \"" name "\"}"

/* The text around each part, in the two kinds of file. */
typedef struct wrapping {
    const char *before;
    const char *after;
} wrapping;

typedef struct form {
    wrapping file, iteration, array;
} form;

static const form feeds = {{"[", "\n]\n"}, {"\n{", "\n}"}, {": ", ""}};
static const form results = {
    {"{\"lst\": [[" RUNNER ", [", "\n]]]" OF_CLASS("RunResults") "\n"},
    {"\n{\"outputs\": {",
     "\n}, \"runtime\": null, \"runner_name\": " RUNNER OF_CLASS("IterationResult")},
    {": {\"values\": ", OF_CLASS("LazyArray")},
};

static hu_status put(hu_writer *writer, const char *text)
{
    return writer->write(writer, text, strlen(text));
}

/* NumPy has no bfloat16, so Polygraphy knows that type only as a PyTorch tensor. */
static hu_status write_array(hu_context *ctx, const hu_tensor *tensor, hu_writer *writer)
{
    const bool as_torch = tensor->dtype == HU_BFLOAT16;
    hu_base64_writer encoder;
    hu_base64_begin(writer, &encoder);
    HU_TRY(put(writer, as_torch ? "{\"tensor\": \"" : "{\"array\": \""));
    HU_TRY((as_torch ? hu_write_torch_bfloat16 : hu_write_npy)(ctx, tensor, &encoder.writer));
    HU_TRY(hu_base64_end(&encoder));
    return put(writer, as_torch ? "\"" OF_CLASS("Tensor") : "\"" OF_CLASS("ndarray"));
}

static hu_status write_iteration(hu_context *ctx, const hu_tensor_list *tensors, const form *style,
                                 hu_writer *writer)
{
    HU_TRY(hu_check_member_names(ctx, tensors));
    HU_TRY(put(writer, style->iteration.before));
    for (size_t i = 0; i < tensors->count; i++) {
        hu_text key = {.ctx = ctx};
        hu_text_printf(&key, "%s\n    ", i > 0 ? "," : "");
        hu_json_quote(&key, tensors->items[i].name);
        hu_text_printf(&key, "%s", style->array.before);
        const hu_status status = key.status == HU_OK ? put(writer, key.data) : key.status;
        hu_text_free(&key);
        HU_TRY(status);
        HU_TRY(write_array(ctx, tensors->items[i].tensor, writer));
        HU_TRY(put(writer, style->array.after));
    }
    return put(writer, style->iteration.after);
}

hu_status hu_write_polygraphy(hu_context *ctx, const hu_dump *dump, hu_side side, hu_writer *writer)
{
    const form *style = side == HU_SIDE_INPUT ? &feeds : &results;
    HU_TRY(put(writer, style->file.before));
    for (size_t i = 0; i < dump->count; i++) {
        HU_TRY(put(writer, i > 0 ? "," : ""));
        HU_TRY(write_iteration(ctx, &dump->batches[i].tensors, style, writer));
    }
    return put(writer, style->file.after);
}
