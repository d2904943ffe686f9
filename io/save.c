#include "io/save.h"

#include "io/dumps/file_name.h"
#include "io/dumps/folder.h"
#include "io/dumps/polygraphy.h"
#include "io/dumps/safetensors.h"
#include "io/elements.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/onnx/onnx.h"
#include "io/output_file.h"
#include "io/path.h"

/* A .npy file under one of these would mislead whoever opens it. */
#define OTHER_FORMATS \
    "png|jpg|jpeg|bmp|gif|tif|tiff|webp|html|txt|csv|tsv|onnx|pt|pth|pkl|h5|hdf5|mat|gz|zip"

/* In the order of how much they hold: one tensor, one sample, and everything. */
typedef enum format { NPY, RAW, TENSOR_PROTO, NPZ, SAFETENSORS, POLYGRAPHY, FOLDER } format;

typedef struct saving {
    format format;
    const hu_dump *dump;
    hu_side side;
} saving;

static hu_status contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    const saving *job = subject;
    const hu_tensor_list *tensors = &job->dump->batches->tensors;
    switch (job->format) {
    case RAW:
        return hu_write_elements(ctx, tensors->items[0].tensor, writer);
    case NPZ:
        return hu_write_npz(ctx, tensors, writer);
    case SAFETENSORS:
        return hu_write_safetensors(ctx, tensors, writer);
    case POLYGRAPHY:
        return hu_write_polygraphy(ctx, job->dump, job->side, writer);
    default:
        return hu_write_npy(ctx, tensors->items[0].tensor, writer);
    }
}

static hu_status choose_format(hu_context *ctx, const char *path, format *chosen)
{
    static const char *const endings[FOLDER] = {
        [NPY] = "npy", [RAW] = HU_RAW_ENDINGS,        [TENSOR_PROTO] = "pb",
        [NPZ] = "npz", [SAFETENSORS] = "safetensors", [POLYGRAPHY] = "json",
    };
    *chosen = (*path && !*hu_base_name(path)) || hu_is_folder(path) ? FOLDER : NPY;
    if (*chosen == FOLDER)
        return HU_OK;
    if (hu_has_ending(path, OTHER_FORMATS))
        return hu_fail(ctx, HU_INVALID,
                       "%s: tensors are not written as .%s: use .npy, .npz, .safetensors, .pb, "
                       ".json, or raw .bin or .raw",
                       path, hu_path_ending(path));
    for (format each = NPY; each < FOLDER; each++)
        if (hu_has_ending(path, endings[each]))
            *chosen = each;
    return HU_OK;
}

hu_status hu_check_output_path(hu_context *ctx, const char *path)
{
    format chosen;
    HU_TRY(choose_format(ctx, path, &chosen));
    return chosen == FOLDER ? hu_check_folder_writable(ctx, path) : hu_check_writable(ctx, path);
}

/* A path without an ending, as a pipe has, takes several tensors as an archive. */
static hu_status check_fit(hu_context *ctx, const char *path, format *chosen, size_t samples,
                           size_t tensors)
{
    if (*chosen == NPY && tensors > 1 && !*hu_path_ending(path))
        *chosen = NPZ;
    if (samples == 0 || (tensors == 0 && *chosen < POLYGRAPHY))
        return hu_fail(ctx, HU_INVALID, "%s: there is no tensor to write", path);
    if (samples > 1 && *chosen < POLYGRAPHY)
        return hu_fail(ctx, HU_INVALID,
                       "%s: holds one sample, but there are %zu: choose one with --sample N, or "
                       "write a .json file or a folder (a path that ends in /)",
                       path, samples);
    if (tensors > 1 && *chosen < NPZ)
        return hu_fail(ctx, HU_INVALID, "%s: %zu tensors need a file that ends in .npz", path,
                       tensors);
    return HU_OK;
}

hu_status hu_check_output_fits(hu_context *ctx, const char *path, size_t samples, size_t tensors)
{
    format chosen;
    HU_TRY(choose_format(ctx, path, &chosen));
    return check_fit(ctx, path, &chosen, samples, tensors);
}

hu_status hu_save_dump(hu_context *ctx, const char *path, const hu_dump *dump, hu_side side)
{
    saving job = {.dump = dump, .side = side};
    HU_TRY(choose_format(ctx, path, &job.format));
    HU_TRY(check_fit(ctx, path, &job.format, dump->count,
                     dump->count > 0 ? dump->batches->tensors.count : 0));
    if (job.format == FOLDER)
        return hu_save_folder(ctx, path, dump, side);
    const hu_named_tensor *first = dump->batches->tensors.items;
    return job.format == TENSOR_PROTO ? hu_save_tensor_proto(ctx, path, first->name, first->tensor)
                                      : hu_write_file(ctx, path, contents, &job);
}

hu_status hu_save(hu_context *ctx, const char *path, const hu_tensor_list *tensors)
{
    hu_batch only = {.tensors = *tensors};
    return hu_save_dump(ctx, path, &(hu_dump){&only, 1, 1}, HU_SIDE_OUTPUT);
}

hu_status hu_save_one(hu_context *ctx, const char *path, const char *name, hu_tensor *tensor)
{
    hu_named_tensor only = {(char *)name, tensor};
    return hu_save(ctx, path, &(hu_tensor_list){&only, 1, 1});
}
