#include "io/save.h"

#include "io/elements.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/output_file.h"
#include "oracle/base/parse.h"

/* A .npy file under one of these would mislead whoever opens it. */
#define OTHER_FORMATS                                                                            \
    "png|jpg|jpeg|bmp|gif|tif|tiff|webp|json|html|txt|csv|tsv|pb|onnx|pt|pth|pkl|safetensors|h5" \
    "|hdf5|mat|gz|zip"

static hu_status npy_contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    const hu_tensor_list *tensors = subject;
    return hu_write_npy(ctx, tensors->items[0].tensor, writer);
}

static hu_status raw_contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    const hu_tensor_list *tensors = subject;
    return hu_write_elements(ctx, tensors->items[0].tensor, writer);
}

static hu_status npz_contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    return hu_write_npz(ctx, subject, writer);
}

static hu_status choose_format(hu_context *ctx, const char *path, hu_contents_fn *contents)
{
    const char *dot = strrchr(path, '.');
    const char *ending = dot ? dot + 1 : "";
    int index;
    if (hu_find_choice(ending, OTHER_FORMATS, &index))
        return hu_fail(ctx, HU_INVALID,
                       "%s: tensors are not written as .%s: use .npy, .npz, or raw .bin or .raw",
                       path, ending);
    *contents = hu_same_name(ending, "npz")                 ? npz_contents
                : hu_find_choice(ending, "bin|raw", &index) ? raw_contents
                                                            : npy_contents;
    return HU_OK;
}

hu_status hu_check_output_path(hu_context *ctx, const char *path)
{
    hu_contents_fn contents;
    HU_TRY(choose_format(ctx, path, &contents));
    return hu_check_writable(ctx, path);
}

hu_status hu_save(hu_context *ctx, const char *path, const hu_tensor_list *tensors)
{
    hu_contents_fn contents;
    HU_TRY(choose_format(ctx, path, &contents));
    if (tensors->count == 0)
        return hu_fail(ctx, HU_INVALID, "%s: there is no tensor to write", path);
    if (tensors->count > 1 && contents != npz_contents)
        return hu_fail(ctx, HU_INVALID, "%s: %zu tensors need a file that ends in .npz", path,
                       tensors->count);
    return hu_write_file(ctx, path, contents, tensors);
}

hu_status hu_save_one(hu_context *ctx, const char *path, const char *name, hu_tensor *tensor)
{
    hu_named_tensor only = {(char *)name, tensor};
    return hu_save(ctx, path, &(hu_tensor_list){&only, 1, 1});
}

hu_status hu_save_dump(hu_context *ctx, const char *path, const hu_dump *dump, hu_side side)
{
    (void)side;
    if (dump->count != 1)
        return hu_fail(ctx, HU_INVALID, "%s: holds one sample, but there are %zu", path,
                       dump->count);
    return hu_save(ctx, path, &dump->batches->tensors);
}
