#include "io/formats.h"

#include <inttypes.h>

#include "io/dumps/file_name.h"
#include "io/dumps/folder.h"
#include "io/dumps/polygraphy.h"
#include "io/dumps/safetensors.h"
#include "io/elements.h"
#include "io/foreign.h"
#include "io/image.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/onnx/onnx.h"
#include "io/path.h"

#define FORMATS "a .npy, .npz, safetensors, TensorProto, Polygraphy JSON, PNG or JPEG file"

static hu_status refuse_foreign(const hu_input_file *file, hu_wanted_file wanted)
{
    return hu_refuse_foreign(file->ctx, file->head, file->head_size, wanted);
}

static hu_status unrecognised(hu_context *ctx, const hu_input_file *file,
                              const hu_file_source *source)
{
    if (file->head_size == 0)
        return hu_fail(ctx, HU_INVALID, "the file is empty");
    if (hu_has_ending(source->path, "json")) {
        HU_TRY(refuse_foreign(file, HU_WANT_JSON));
        return hu_fail(ctx, HU_INVALID, "is not valid JSON: it does not start with [ or {");
    }
    const bool may_be_raw = source->in_folder || hu_has_ending(source->path, HU_RAW_ENDINGS);
    HU_TRY(refuse_foreign(file, may_be_raw ? HU_WANT_RAW : HU_WANT_TENSOR));
    if (source->in_folder && !hu_has_ending(source->path, HU_RAW_ENDINGS))
        return hu_fail(ctx, HU_INVALID,
                       "is not " FORMATS ": move it out of the folder, or if it is raw data, have "
                       "its name end in .bin or .raw");
    return hu_fail(ctx, HU_INVALID,
                   "is not " FORMATS "; for raw data, give the type and shape, as in "
                   "%s:%s:1x64x56x56",
                   source->path, hu_dtype_name(source->has_dtype ? source->dtype : HU_FLOAT32));
}

static hu_status read_raw(hu_context *ctx, hu_input_file *file, const hu_file_source *source,
                          hu_tensor **tensor)
{
    const hu_packing packing = {.dtype = source->dtype, .shape = source->shape};
    hu_extent extent;
    HU_TRY(hu_read_elements(ctx, &file->reader, 0, &packing, &extent, tensor));
    if (*tensor)
        return HU_OK;
    HU_TRY(refuse_foreign(file, HU_WANT_RAW));
    return hu_fail(ctx, HU_INVALID, "has %s%" PRId64 " bytes, but %s %s needs %" PRId64 "%s",
                   extent.or_more ? "at least " : "", extent.found, hu_dtype_name(source->dtype),
                   hu_shape_text(&source->shape).text, extent.needed,
                   hu_input_starts_with(file, HU_NPY_SIGNATURE)
                       ? "; it is a .npy file, so leave out the type and shape"
                   : source->dtype == HU_FLOAT32 && extent.found == 2 * extent.needed
                       ? "; if it was saved as float64, convert it with astype('float32')"
                       : "");
}

/* The name gives the type, the shape, the side and the tensor's own name. */
static hu_status read_binding(hu_context *ctx, hu_input_file *file, const char *path,
                              const hu_binding_name *binding, hu_tensor_list *list)
{
    hu_file_source raw = {.path = path, .has_dtype = true, .shape = binding->shape};
    if (!hu_find_dtype(binding->type, &raw.dtype))
        return hu_fail(ctx, HU_INVALID,
                       "has the type %s; floats of 16 to 64 bits, integers and bools are read",
                       binding->type);
    hu_tensor *tensor;
    HU_TRY(read_raw(ctx, file, &raw, &tensor));
    HU_TRY(hu_tensor_list_give(ctx, list, hu_base_name(path), tensor));
    list->items->name[binding->name_length] = '\0';
    list->items->side = binding->side;
    return HU_OK;
}

static hu_status read_untyped(hu_context *ctx, hu_input_file *file, const hu_file_source *source,
                              hu_tensor_list *list)
{
    if (!source->takes_untyped ||
        (!source->in_folder && (source->has_dtype || file->head_size == 0)))
        return unrecognised(ctx, file, source);
    if (!source->in_folder)
        HU_TRY(refuse_foreign(file, HU_WANT_RAW));
    hu_tensor *bytes;
    HU_TRY(hu_input_map(file, &bytes));
    HU_TRY(hu_tensor_list_give(ctx, list, "", bytes));
    list->items->is_untyped = true;
    return HU_OK;
}

/* A protobuf message has no signature. A pipe may be endless, so it is read only if it starts as
 * ONNX's own writers start: with the lengths, or with the type. */
static bool may_be_proto(const hu_input_file *file)
{
    const unsigned char first = file->head[0];
    return file->head_size > 0 && (file->reader.size != HU_UNKNOWN_SIZE || first == 0x08 ||
                                   first == 0x0a || first == 0x10);
}

static hu_status take_model(hu_context *ctx, const hu_file_source *source, hu_tensor *bytes)
{
    if (!source->model)
        return hu_fail(ctx, HU_INVALID,
                       "is an ONNX model, not a tensor: name it before its inputs");
    *source->model = hu_tensor_retain(bytes);
    return HU_OK;
}

static hu_status not_a_tensor_proto(const hu_input_file *file)
{
    HU_TRY(refuse_foreign(file, HU_WANT_RAW));
    return hu_fail(file->ctx, HU_INVALID,
                   "is not an ONNX TensorProto: it is truncated or damaged, or holds a sequence, a "
                   "map or another kind of message");
}

/* An archive of other things fails at its first member. */
static hu_status read_zip(hu_context *ctx, hu_input_file *file, const char *path,
                          hu_tensor_list *list)
{
    const hu_status status = hu_read_npz(ctx, file, list);
    if (status == HU_INVALID && hu_has_ending(path, "xlsx|xlsm|ods"))
        return hu_fail(ctx, status, "is a spreadsheet: save it as CSV, for `halfulp orders`");
    if (status == HU_INVALID && hu_has_ending(path, "zip"))
        return hu_fail(ctx, status, "%s; unpack it, and give the file that is meant", ctx->error);
    return status;
}

/* The formats that are read in place. */
static hu_status read_mapped(hu_context *ctx, hu_input_file *file, const hu_file_source *source,
                             hu_tensor_list *list)
{
    hu_tensor *bytes;
    HU_TRY(hu_input_map(file, &bytes));
    hu_status status;
    if (hu_cancel_requested(ctx))
        status = hu_check_cancelled(ctx);
    else if (hu_is_safetensors(file))
        status = hu_read_safetensors(ctx, bytes, list);
    else if (hu_is_tensor_proto(bytes))
        status = hu_read_tensor_proto(ctx, source->path, bytes, list);
    else if (hu_is_model_proto(bytes))
        status = take_model(ctx, source, bytes);
    else if (hu_has_ending(source->path, "pb"))
        status = not_a_tensor_proto(file);
    else
        status = unrecognised(ctx, file, source);
    hu_tensor_free(bytes);
    return status;
}

/* Every format that holds one sample. Any bytes can be raw data, so among a folder's many raw files
 * the short signatures would be met by chance. */
static hu_status read_sample(hu_context *ctx, hu_input_file *file, const hu_file_source *source,
                             const hu_source_options *options, hu_tensor_list *list)
{
    const bool named_raw = hu_has_ending(source->path, HU_RAW_ENDINGS);
    hu_binding_name binding;
    hu_tensor *tensor;
    if (source->has_shape)
        HU_TRY(read_raw(ctx, file, source, &tensor));
    else if (hu_input_starts_with(file, HU_NPY_SIGNATURE))
        HU_TRY(hu_read_npy(ctx, &file->reader, &tensor));
    else if (hu_parse_binding_name(hu_base_name(source->path), &binding))
        return read_binding(ctx, file, source->path, &binding, list);
    else if (named_raw && source->in_folder)
        return read_untyped(ctx, file, source, list);
    else if (hu_input_starts_with(file, "\x89PNG"))
        HU_TRY(hu_read_image(ctx, file, hu_decode_png, options, &tensor));
    else if (hu_input_starts_with(file, "\xff\xd8\xff"))
        HU_TRY(hu_read_image(ctx, file, hu_decode_jpeg, options, &tensor));
    else if (hu_input_starts_with(file, "PK\x03\x04") || hu_input_starts_with(file, "PK\x05\x06"))
        return read_zip(ctx, file, source->path, list);
    else if (hu_is_safetensors(file) || (!named_raw && may_be_proto(file)))
        return read_mapped(ctx, file, source, list);
    else
        return named_raw ? read_untyped(ctx, file, source, list) : unrecognised(ctx, file, source);
    return hu_tensor_list_give(ctx, list, "", tensor);
}

static hu_status read_content(hu_context *ctx, hu_input_file *file, const hu_file_source *source,
                              const hu_source_options *options, hu_dump *dump)
{
    if (source->has_shape || hu_has_ending(source->path, HU_RAW_ENDINGS "|pb") ||
        !hu_is_json(file)) {
        hu_batch *batch;
        HU_TRY(hu_dump_add(ctx, dump, NULL, 0, &batch));
        return read_sample(ctx, file, source, options, &batch->tensors);
    }
    hu_tensor *bytes;
    HU_TRY(hu_input_map(file, &bytes));
    const hu_status status = hu_read_polygraphy(ctx, bytes, dump);
    hu_tensor_free(bytes);
    return status;
}

/* In NumPy's files a bfloat16 tensor is the anonymous V2, so it is only words too. The other
 * formats mean it. PyTorch's is the one zip whose tensor has no name. */
static bool is_words(const hu_input_file *file, const hu_named_tensor *item)
{
    const hu_dtype dtype = item->tensor->dtype;
    const bool is_numpy = hu_input_starts_with(file, HU_NPY_SIGNATURE) ||
                          (hu_input_starts_with(file, "PK") && *item->name);
    return dtype == HU_UINT16 || dtype == HU_INT16 || (dtype == HU_BFLOAT16 && is_numpy);
}

/* An archive may also hold other tensors, such as indices, which stay as they are. */
static void name_words(const hu_input_file *file, hu_dtype dtype, const hu_dump *dump)
{
    for (const hu_batch *batch = dump->batches; batch < dump->batches + dump->count; batch++)
        for (size_t i = 0; i < batch->tensors.count; i++)
            if (is_words(file, &batch->tensors.items[i]))
                batch->tensors.items[i].tensor->dtype = dtype;
}

hu_status hu_read_open_file(hu_input_file *file, const hu_file_source *source,
                            const hu_source_options *options, hu_dump *dump)
{
    HU_TRY(read_content(file->ctx, file, source, options, dump));
    if (source->has_dtype && (source->dtype == HU_BFLOAT16 || source->dtype == HU_FLOAT16))
        name_words(file, source->dtype, dump);
    return HU_OK;
}

hu_status hu_read_file(hu_context *ctx, const hu_file_source *source,
                       const hu_source_options *options, hu_dump *dump)
{
    hu_input_file file;
    hu_status status = hu_input_open(ctx, source->path, &file);
    if (status == HU_OK) {
        status = hu_read_open_file(&file, source, options, dump);
        hu_input_close(&file);
    }
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "%s", source->path);
}

static hu_status check_dtype(hu_context *ctx, const hu_file_source *source, const hu_dump *dump)
{
    const hu_named_tensor *first = NULL;
    for (const hu_batch *batch = dump->batches; batch < dump->batches + dump->count; batch++)
        for (size_t i = 0; i < batch->tensors.count; i++) {
            const hu_named_tensor *item = &batch->tensors.items[i];
            if (item->tensor->dtype == source->dtype && !item->is_untyped)
                return HU_OK;
            first = first ? first : item;
        }
    if (!first)
        return HU_OK;
    return hu_fail(ctx, HU_INVALID,
                   "%s: holds %s, not %s: a type after the name never converts, it only says "
                   "whether 16-bit words are bfloat16 or float16",
                   source->path,
                   first->is_untyped ? "raw files" : hu_dtype_name(first->tensor->dtype),
                   hu_dtype_name(source->dtype));
}

hu_status hu_read_file_source(hu_context *ctx, const hu_file_source *source,
                              const hu_source_options *options, hu_dump *dump)
{
    HU_TRY(hu_is_folder(source->path) && !source->has_shape
               ? hu_read_folder(ctx, source, options, dump)
               : hu_read_file(ctx, source, options, dump));
    return source->has_dtype ? check_dtype(ctx, source, dump) : HU_OK;
}
